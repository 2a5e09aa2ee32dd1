// Where a worktree's own git folder stands, and where the view does that commands get in its place.
import { closeSync, constants, existsSync, fstatSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../../lib/or-undefined.ts';

const LARGEST_READ_BYTES = 100_000_000;
const ID = /^([\da-f]{40}|[\da-f]{64})$/;
const REBASE_FOLDERS = ['rebase-merge', 'rebase-apply'];

export interface HeadState {
  isOnOwnBranch: boolean;
  commit: string | undefined;
  /** That of the job's own branch. */
  tip: string | undefined;
  merging: string[];
  isRebasing: boolean;
}

/** Runs git in the worktree, or a shell script in the sandbox. Input and output have a character for each byte. */
export type Run = (args: string[], input?: string) => Promise<string>;

/** Commands can put anything in the view, such as a pipe. What is read is only ever taken for an id or a name. */
export function readUntrusted(file: string): Buffer {
  const descriptor = orUndefined(() =>
    openSync(file, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW),
  );
  if (descriptor === undefined) return Buffer.alloc(0);
  try {
    const found = fstatSync(descriptor);
    return found.isFile() && found.size <= LARGEST_READ_BYTES ? readFileSync(descriptor) : Buffer.alloc(0);
  } finally {
    closeSync(descriptor);
  }
}

const linesOf = (file: string) => readUntrusted(file).toString().split('\n');
export const namesIn = (folder: string) => orUndefined(() => readdirSync(folder)) ?? [];

export function underWay(folder: string): Pick<HeadState, 'merging' | 'isRebasing'> {
  return {
    merging: linesOf(join(folder, 'MERGE_HEAD')).filter((line) => ID.test(line)),
    isRebasing: REBASE_FOLDERS.some((name) => existsSync(join(folder, name))),
  };
}

export function resolveInView(view: string, ref: string): string | undefined {
  const [loose = ''] = linesOf(join(view, ref));
  const id =
    loose ||
    linesOf(join(view, 'packed-refs'))
      .find((line) => line.endsWith(` ${ref}`))
      ?.split(' ')[0];
  return id && ID.test(id) ? id : undefined;
}

export function stateOfView(view: string, branch: string | undefined): HeadState {
  const [head = ''] = linesOf(join(view, 'HEAD'));
  const ref = /^ref: (refs\/.+)/.exec(head)?.[1];
  return {
    isOnOwnBranch: ref !== undefined && ref === branch,
    commit: ref ? resolveInView(view, ref) : ID.test(head) ? head : undefined,
    tip: branch && resolveInView(view, branch),
    ...underWay(view),
  };
}

/** The stash, and the branches that commands have made or moved. */
export function otherTips(view: string, branch: string | undefined): string[] {
  const names =
    orUndefined(() => readdirSync(join(view, 'refs', 'heads'), { recursive: true, encoding: 'utf8' })) ?? [];
  const refs = names.map((name) => `refs/heads/${name}`).filter((ref) => ref !== branch);
  const stashed = movesIn(join(view, 'logs', 'refs', 'stash')).map(({ to }) => to);
  const exported = new Set(linesOf(join(view, 'exported')));
  const packed = linesOf(join(view, 'packed-refs')).filter(
    (line) => !exported.has(line) && !line.endsWith(` ${branch}`),
  );
  return [
    ...stashed,
    ...packed.flatMap((line) => /^([\da-f]{40,64}) refs\/heads\//.exec(line)?.[1] ?? []),
    ...refs.flatMap((ref) => linesOf(join(view, ref)).filter((line) => ID.test(line))),
  ];
}

/** The entries of a reflog, oldest first. */
export function movesIn(file: string): { to: string; what: string }[] {
  return linesOf(file).flatMap((line) => {
    const [, to = '', what = ''] = /^\w+ (\w+) [^\t]*\t?([^\0]*)$/.exec(line) ?? [];
    return ID.test(to) && /[^0]/.test(to) ? { to, what: what.slice(0, 500) || 'moved' } : [];
  });
}

/** The branch that commands are on, for a message. */
export const branchOfView = (view: string) =>
  /^ref: refs\/heads\/(\S{1,200})$/.exec(linesOf(join(view, 'HEAD'))[0] ?? '')?.[1];
