import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../../src/lib/or-undefined.ts';
import { type Add, addWhatCanBe, excluding } from '../../../src/system/git/checkpoints/checkpoints.ts';
import { stampOf } from '../../../src/system/git/unsaved-files.ts';

const LARGE_BYTES = 10_000_000;

const isPowerOfTwo = (count: number) => (count & (count - 1)) === 0;

/** Within a turn, a large file is saved only in its 1st, 2nd, 4th, 8th… version, so that rewriting it cannot fill the disk. */
export class LargeFiles {
  private readonly top: string;
  private readonly onHold: (path: string) => void;
  private readonly versions = new Map<string, { count: number; stamp: string }>();

  constructor(top: string, onHold: (path: string) => void) {
    this.top = top;
    this.onHold = onHold;
  }

  /** Stages the files for a checkpoint within a turn. A file that is held stays as it is in the commit `last`. */
  adding(last: string | undefined): Add {
    return async (git, pathspecs) => {
      const held = last ? [...this.versions.keys()].filter((path) => this.isHeld(path)) : [];
      const all = [pathspecs, ...held.map(excluding)].filter(Boolean).join('\0');
      const report = await addWhatCanBe((args, ...more) => git([...args, '--verbose'], ...more), all);
      for (const [, path = ''] of report.matchAll(/^add '(.*)'$/gm))
        if (!this.versions.has(path) && this.isLarge(path))
          this.versions.set(path, { count: 1, stamp: this.stampOf(path) });
      if (!last || held.length === 0) return report;
      const entries = await git(['ls-tree', '-z', last, '--', ...held], { GIT_LITERAL_PATHSPECS: '1' });
      await git(['update-index', '-z', '--index-info'], {}, entries);
      for (const path of held) this.onHold(path);
      return report;
    };
  }

  private isHeld(path: string): boolean {
    const { count = 0, stamp } = this.versions.get(path) ?? {};
    const now = this.stampOf(path);
    const version = now === stamp ? count : count + 1;
    this.versions.set(path, { count: version, stamp: now });
    return this.isLarge(path) && !isPowerOfTwo(version);
  }

  private stampOf(path: string): string {
    return orUndefined(() => stampOf(join(this.top, path))) ?? '';
  }

  private isLarge(path: string): boolean {
    const found = orUndefined(() => lstatSync(join(this.top, path)));
    return Boolean(found?.isFile() && found.size > LARGE_BYTES);
  }
}
