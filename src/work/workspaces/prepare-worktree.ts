import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../core/context.ts';
import { readIfFile } from '../../lib/read-if-file.ts';
import { asWorktree } from '../../system/git/checkpoints/snapshot.ts';
import { runHook } from '../../system/git/hooks.ts';
import { copyIncluded } from '../../system/git/included.ts';
import { noteWhatItMakes } from '../../system/git/own-changes.ts';
import { type Checkout, git } from '../../system/git/run.ts';
import { populateSubmodules } from '../../system/git/submodules.ts';
import type { Site } from '../jobs/site.ts';
import { warnOnJob } from '../jobs/write.ts';
import { hooksOf, withHooks } from './sandbox.ts';

/** Fills a new worktree's submodules, copies the files that `.worktreeinclude` lists, and runs the post-checkout hook. */
export async function prepareWorktree(context: Context, site: Site, worktree: Checkout): Promise<void> {
  const { job, repo, settings } = site;
  const isFork = site.pullFrom === 'fork';
  // git reads that file outside the sandbox.
  const modulesIn = ({ path }: Checkout) => readIfFile(join(path, '.gitmodules'))?.toString();
  if (!isFork || modulesIn(repo) === modulesIn(worktree)) await populateSubmodules(repo, worktree);
  else await warnOnJob(context, job.id, "The fork's .gitmodules is not as yours, so no submodule was filled.");
  const [left, hooks] = await Promise.all([isFork ? [] : copyIncluded(repo, worktree), hooksOf(site, worktree)]);
  if (left.length > 0) {
    const names = left.slice(0, 10).join(', ');
    await warnOnJob(
      context,
      job.id,
      `.worktreeinclude lists files that no committed .gitignore ignores, so they were not copied: ${names}`,
    );
  }
  if (site.isUntrusted || !existsSync(join(hooks, 'post-checkout'))) return;

  const head = await git(worktree, ['rev-parse', 'HEAD']);
  const call = ['post-checkout', '0'.repeat(head.length), head, '1'];
  const { exitCode, output } = await noteWhatItMakes(asWorktree(worktree), async () =>
    withHooks(site, worktree.path, ['post-checkout'], (inside) =>
      runHook(inside, hooks, call, settings.setup_timeout_seconds * 1000),
    ),
  );
  // As with `git worktree add`, the worktree stays.
  if (exitCode !== 0) await warnOnJob(context, job.id, `The post-checkout hook failed:\n${output}`);
}
