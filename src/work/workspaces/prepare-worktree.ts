import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readIfFile } from '../../lib/read-if-file.ts';
import { asWorktree } from '../../system/git/checkpoints/snapshot.ts';
import { runHook } from '../../system/git/hooks.ts';
import { copyIncluded } from '../../system/git/included.ts';
import { noteWhatItMakes } from '../../system/git/own-changes.ts';
import { type Checkout, git } from '../../system/git/run.ts';
import { populateSubmodules } from '../../system/git/submodules.ts';
import type { Site } from '../jobs/site.ts';
import { hooksOf, withHooks } from './sandbox.ts';

type Warn = (text: string) => unknown;

/** Fills a new worktree's submodules, copies the files that `.worktreeinclude` lists, and runs the post-checkout hook. */
export async function prepareWorktree(site: Site, worktree: Checkout, warn: Warn): Promise<void> {
  const { repo } = site;
  const isFork = site.pullFrom === 'fork';
  // git reads that file outside the sandbox.
  const modulesIn = ({ path }: Checkout) => readIfFile(join(path, '.gitmodules'))?.toString();
  if (!isFork || modulesIn(repo) === modulesIn(worktree)) await populateSubmodules(repo, worktree);
  else await warn("The fork's .gitmodules is not as yours, so no submodule was filled.");
  const [left, hooks] = await Promise.all([isFork ? [] : copyIncluded(repo, worktree), hooksOf(site, worktree)]);
  if (left.length > 0) {
    const names = left.slice(0, 10).join(', ');
    await warn(`.worktreeinclude lists files that no committed .gitignore ignores, so they were not copied: ${names}`);
  }
  if (site.isAhead && hasOwnPostCheckout(hooks)) throw new Error('the project has a post-checkout hook');
  if (site.isUntrusted || !existsSync(join(hooks, 'post-checkout'))) return;
  const head = await git(worktree, ['rev-parse', 'HEAD']);
  const call = ['post-checkout', '0'.repeat(head.length), head, '1'];
  const { exitCode, output } = await noteWhatItMakes(asWorktree(worktree), async () =>
    withHooks(site, worktree.path, ['post-checkout'], (inside) =>
      runHook(inside, hooks, call, site.settings.setup_timeout_seconds * 1000),
    ),
  );
  // As with `git worktree add`, the worktree stays.
  if (exitCode !== 0) await warn(`The post-checkout hook failed:\n${output}`);
}

const COMMENT_OR_LFS = /^(#|\s*$|command -v git-lfs |git lfs post-checkout "\$@"$)/;
/** husky installs every hook, as a line that calls the project's script of that name in the folder above. */
const HUSKY = /^\. ".*\/h"$/;

/** Any but the one that git-lfs installs. */
export function hasOwnPostCheckout(hooks: string): boolean {
  const lines = readIfFile(join(hooks, 'post-checkout'))?.toString().split('\n') ?? [];
  const hasScript = existsSync(join(hooks, '..', 'post-checkout'));
  return lines.some((line) => (HUSKY.test(line) ? hasScript : !COMMENT_OR_LFS.test(line)));
}
