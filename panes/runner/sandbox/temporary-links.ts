import { existsSync, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Action } from '../../../src/engines/policy/types.ts';
import { orUndefined } from '../../../src/lib/or-undefined.ts';
import { isInside } from '../../../src/system/home/inside.ts';
import type { Sandbox } from '../../../src/system/sandbox/sandbox.ts';

/**
 * A CLI's file tools run outside, where /tmp is another folder than its commands' /tmp. A link leads them to the right
 * one, for as long as the run lasts. A name that this machine's /tmp already has stays what it is.
 */
export class TemporaryLinks {
  private readonly box: Sandbox;
  private readonly made = new Set<string>();

  constructor(box: Sandbox) {
    this.box = box;
  }

  /** Gives the real path if it has made a link just now. A CLI may refuse a path that has become one since it asked. */
  makeFor(action: Action): string | undefined {
    if (action.kind !== 'edit' && action.kind !== 'read') return undefined;
    let real: string | undefined;
    for (const path of action.paths.filter((one) => one.startsWith('/tmp/')).map((one) => resolve(one))) {
      const [, name, below] = /^\/tmp\/([^/]+)(.*)/.exec(path) ?? [];
      if (!name) continue;
      const [link, target] = [join('/tmp', name), join(this.box.temporary, name)];
      if (action.kind === 'read' && !existsSync(target)) continue;
      if (this.isLeftOver(link)) rmSync(link);
      if (lstatSync(link, { throwIfNoEntry: false })) continue;
      if (below) orUndefined(() => mkdirSync(target));
      orUndefined(() => symlinkSync(target, link));
      this.made.add(link);
      real = target + below;
    }
    return real;
  }

  removeAll(): void {
    for (const link of this.made)
      if (isInside(orUndefined(() => readlinkSync(link)) ?? '', this.box.temporary)) rmSync(link);
  }

  /** By a runner that was killed. */
  private isLeftOver(link: string): boolean {
    const target = orUndefined(() => readlinkSync(link)) ?? '';
    return isInside(target, dirname(dirname(this.box.temporary))) && !existsSync(dirname(target));
  }
}
