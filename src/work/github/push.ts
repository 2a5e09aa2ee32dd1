import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { maskSecrets } from '../../lib/secrets/find.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { leftRef } from '../../system/git/checkpoints/snapshot.ts';
import { signedCommit } from '../../system/git/commit.ts';
import type { Change } from '../../system/git/fork.ts';
import { isAncestor, messageOfCommit, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { git, tryGit } from '../../system/git/run.ts';
import { commonFolder, findPrivateFolder } from '../../system/git/worktree.ts';
import type { TaskSite } from '../jobs/site.ts';
import { checkoutOf } from '../jobs/types.ts';
import { unlessMoved, updateJob } from '../jobs/write.ts';
import { withHooks } from '../workspaces/sandbox.ts';
import { ofRepository } from './pulls.ts';
import { addressOf } from './remotes.ts';

/** A push that the hook has accepted. */
export interface Push {
  commit: string;
  /** Asks the remote whether it would take it. */
  rehearse(): Promise<unknown>;
  send(): Promise<void>;
}

/**
 * An undo rewrites the branch, so our own last push may be overwritten. Anybody else's may not. A pull request that the
 * job continues is only ever added to.
 */
export async function preparePush(context: Context, site: TaskSite, change: Change): Promise<Push> {
  const { job, repo, workplace } = site;
  const continued = job.pull?.isOpen ? job.pull.continued : undefined;
  const remote = continued ? await addressOf(repo, continued.source ?? '', continued.remote) : 'origin';
  const { branch } = continued ?? checkoutOf(job);
  const [target, ours] = [`refs/heads/${branch}`, `refs/muxcrew/pushed/${job.id}`];
  const listed = (await git(repo, ['ls-remote', remote, target])).split('\n');
  const [theirs = ''] = listed.find((line) => line.endsWith(`\t${target}`))?.split('\t') ?? [];
  const known = continued ? job.pull?.pushed : await resolveCommit(repo, ours);
  const isOthers = theirs ? theirs !== known && !(await isAncestor(repo, theirs, change.commit)) : continued;
  if (isOthers)
    throw new Refusal(
      'conflict',
      `somebody else has pushed to ${branch}. To take that in, ${continued ? 'approve again' : `run in ${workplace.path}: git pull --no-rebase origin ${branch}`}`,
    );
  const isOnTop = theirs && (continued || (await isAncestor(repo, theirs, change.commit)));
  const commit = await asReviewed(context, site, change, isOnTop ? [theirs] : []);
  const hasWorktree = findPrivateFolder(workplace.path) !== undefined;
  const url = (await tryGit(repo, ['remote', 'get-url', '--push', remote])).stdout || remote;
  const input = `${[commit, commit, target, theirs || '0'.repeat(commit.length)].join(' ')}\n`;
  const usesLfs = hasWorktree && (await runPrePushHook(site, [remote, url], input));
  const args = ['--no-follow-tags', `--force-with-lease=${target}:${theirs}`, remote, `${commit}:${target}`];
  return {
    commit,
    rehearse: () => git(repo, ['push', '--dry-run', '--no-verify', ...args]),
    async send() {
      if (usesLfs) await git(repo, ['lfs', 'pre-push', remote, url], { input });
      await git(repo, ['push', ...(hasWorktree ? ['--no-verify'] : []), ...args]);
      await git(repo, ['update-ref', ours, commit]);
    },
  };
}

/** The hook runs in the sandbox, which has no login for the remote. Returns whether Git LFS has to upload outside. */
async function runPrePushHook(site: TaskSite, destination: string[], input: string): Promise<boolean> {
  const { repo, workplace, settings } = site;
  return withHooks(site, workplace.path, ['pre-push'], async (worktree, hooks) => {
    const hook = join(hooks, 'pre-push');
    if (!((statSync(hook, { throwIfNoEntry: false })?.mode ?? 0) & 0o111)) return false;
    // Before version 2.40, `git hook run` cannot give a hook its input.
    const args = ['-c', `alias.pre-push-hook=!${shellWord(hook)}`, 'pre-push-hook', ...destination];
    const env = { ...worktree.env, GIT_LFS_SKIP_PUSH: '1' };
    const { exitCode, output } = await tryGit({ ...worktree, env }, args, {
      input,
      timeoutMs: settings.check_timeout_seconds * 1000,
    });
    if (exitCode !== 0)
      throw new Refusal('conflict', `the pre-push hook${ofRepository(site.job)} refuses the push:\n${output}`);
    return existsSync(join(commonFolder(repo.path), 'lfs', 'objects'));
  });
}

/**
 * One commit of the approved files on top of what origin has, which becomes the job's branch. The commits on the way
 * there may hold what a later one removed, and no review has shown that.
 */
async function asReviewed(
  context: Context,
  site: TaskSite,
  { from, commit }: Change,
  pushed: string[],
): Promise<string> {
  const { job, repo, settings } = site;
  const parents = pushed[0] && (await isAncestor(repo, from, pushed[0])) ? pushed : [...pushed, from];
  const isOnTop = !pushed[0] || (await isAncestor(repo, pushed[0], commit));
  if (isOnTop && Number(await git(repo, ['rev-list', '--count', commit, '--not', ...parents])) <= 1) return commit;
  const message = job.message?.committed ?? (await maskSecrets(await messageOfCommit(repo, commit)));
  const timeoutMs = settings.commit_timeout_seconds * 1000;
  const single = await signedCommit(repo, { tree: await treeOf(repo, commit), parents, message, timeoutMs });
  await git(repo, ['update-ref', '--create-reflog', leftRef(job.id), commit]);
  await git(repo, ['update-ref', `refs/heads/${checkoutOf(job).branch}`, single, commit]);
  const reviewed = job.reviewed && { ...job.reviewed, commit: single };
  await unlessMoved(context, job, (tx, now) => updateJob(tx, now, { commit: single, reviewed }));
  return single;
}
