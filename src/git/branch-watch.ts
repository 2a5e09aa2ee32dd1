import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type Checkout, git } from './run.ts';

/** Tells whether some branches may have moved, without starting git. */
export class BranchWatch {
  private folder: string | undefined;
  private files: string[] = [];
  private seen = '';

  /** Call this before you read the branches, so that no move falls between the two. */
  async from(repo: Checkout, branches: string[], otherRefs: string[] = []): Promise<void> {
    this.folder ??= await git(repo, ['rev-parse', '--path-format=absolute', '--git-common-dir']);
    const { folder } = this;
    const names = [
      'packed-refs',
      'reftable/tables.list',
      ...otherRefs,
      ...branches.map((branch) => `refs/heads/${branch}`),
    ];
    this.files = names.map((name) => join(folder, name));
    this.seen = this.look();
  }

  get mayHaveMoved(): boolean {
    return this.look() !== this.seen;
  }

  // Git replaces a ref's file to change it.
  private look(): string {
    const stamps = this.files.map((file) => {
      try {
        const { ino, ctimeMs } = statSync(file);
        return `${ino} ${ctimeMs}`;
      } catch {
        return 'none';
      }
    });
    return stamps.join();
  }
}
