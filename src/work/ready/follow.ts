// A ready worktree moves to another commit only if its set-up would have given the same result there.
import { dirname, join } from 'node:path';
import type { Ready, SetupUse } from '../../core/projects/ready.ts';
import { hooksFolder } from '../../system/git/hooks.ts';
import { type Checkout, git, tryGit } from '../../system/git/run.ts';
import { isWorktreeOf, privateFolder } from '../../system/git/worktree.ts';
import { flush } from '../../system/home/durable.ts';
import { isInside } from '../../system/home/inside.ts';
import { hasOwnPostCheckout } from '../workspaces/prepare-worktree.ts';

const PLAIN_FILE = /^(000000|100644|100755)$/;
/** git, hooks and version managers read these, outside the set-up. */
const HIDDEN = /(^|\/)(\.|post-checkout$)/;

export async function canServe(repo: Checkout, { made, path, commit }: Ready, wanted: string): Promise<boolean> {
  if (!made || !isWorktreeOf(repo, path)) return false;
  const hooks = await hooksFolder(repo, { ...repo, path });
  // One inside the worktree was made by the set-up, too late to have run.
  if (!isInside(hooks, path) && hasOwnPostCheckout(hooks)) return false;
  return commit === wanted || isUnaffected(repo, made.use, commit, wanted);
}

async function isUnaffected(repo: Checkout, { paths, isInstall }: SetupUse, from: string, to: string) {
  if (!paths) return false;
  const { exitCode, stdout } = await tryGit(repo, ['diff-tree', '-r', '-t', '-z', '--no-renames', from, to]);
  const used = new Set(paths);
  // A program can look for a name in a folder without reading that.
  const lookedInto = new Set(['.', ...paths, ...paths.map((path) => dirname(path))]);
  const changes = [...stdout.matchAll(/:(\d+) (\d+) \w+ \w+ (\w)\0([^\0]+)/g)];
  return (
    exitCode === 0 &&
    changes.every(([, oldMode = '', newMode = '', status, path = '']) => {
      if (oldMode === '040000' && newMode === '040000') return true;
      const isPlain = [oldMode, newMode].every((mode) => PLAIN_FILE.test(mode) || mode === '040000');
      if (!isPlain || HIDDEN.test(path) || used.has(path) || path.includes('\uFFFD')) return false;
      return status === 'M' ? oldMode === newMode : isInstall && !lookedInto.has(dirname(path));
    })
  );
}

/** The caller holds its lock, and has asked `canServe`. If this fails, the worktree is of no more use. */
export async function moveTo(repo: Checkout, ready: Ready, commit: string): Promise<void> {
  const { made, commit: from, path } = ready;
  if (from === commit) return;
  ready.made = undefined;
  const worktree = { ...repo, path };
  await git(worktree, ['read-tree', '-m', '-u', '--no-recurse-submodules', from, commit]);
  await git(worktree, ['update-ref', '--no-deref', 'HEAD', commit]);
  await flush(join(privateFolder(path), 'HEAD'));
  Object.assign(ready, { made, commit });
}
