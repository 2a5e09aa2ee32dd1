import { statSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../lib/or-undefined.ts';
import type { Checkout } from './run.ts';
import { commonFolder } from './worktree.ts';

/** Tells whether some branches may have moved, without starting git. */
export class BranchWatch {
  private files: string[] = [];
  private seen = '';

  /** Call this before you read the branches, so that no move falls between the two. */
  from(repo: Checkout, branches: string[], otherFiles: string[] = []): void {
    const folder = commonFolder(repo.path);
    const refs = branches.map((branch) => `refs/heads/${branch}`);
    this.files = ['packed-refs', 'reftable/tables.list', ...otherFiles, ...refs].map((name) => join(folder, name));
    this.seen = this.look();
  }

  /** Marks the branches' present state as seen. */
  settle(): void {
    this.seen = this.look();
  }

  get mayHaveMoved(): boolean {
    return this.look() !== this.seen;
  }

  // Git replaces a ref's file to change it.
  private look(): string {
    const stamps = this.files.map((file) => {
      const found = orUndefined(() => statSync(file));
      return found ? `${found.ino} ${found.ctimeMs}` : 'none';
    });
    return stamps.join();
  }
}
