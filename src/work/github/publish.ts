import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { maskSecrets } from '../../lib/secrets/find.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { signedCommit } from '../../system/git/commit.ts';
import { applyChange, type Change } from '../../system/git/fork.ts';
import { isAncestor, messageOfCommit, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { type Checkout, git, tryGit } from '../../system/git/run.ts';
import { commonFolder, findPrivateFolder } from '../../system/git/worktree.ts';
import { getTask } from '../jobs/find.ts';
import type { TaskSite } from '../jobs/site.ts';
import { checkoutOf } from '../jobs/types.ts';
import { moveJob, unlessMoved, updateJob } from '../jobs/write.ts';
import { conflictStatus } from '../merge/blockers.ts';
import { draftPullText, splitPullText } from '../merge/message.ts';
import { checkAgain, recheckIfChanged, returnToReview } from '../merge/review.ts';
import type { Pull } from '../tasks/tables.ts';
import { baseTip } from '../workspaces/base.ts';
import { moveOntoBase } from '../workspaces/bring-base.ts';
import { leftRef, withHooks } from '../workspaces/sandbox.ts';
import { fetchOne, THIS_REPOSITORY } from './gh.ts';

interface Opened {
  number: number;
  html_url: string;
}

/** Pushes the commit that was approved, and sees that it has a pull request. Each step finds itself done after a crash. */
export async function publish(context: Context, site: TaskSite): Promise<void> {
  const { job, repo } = site;
  if (await recheckIfChanged(context, site)) return;
  const [approved, from] = [job.commit ?? '', job.reviewed?.from ?? ''];
  // Asked first, so that nothing is pushed where no pull request could follow.
  const name =
    job.pull?.repository ?? (await fetchOne<{ full_name: string }>(repo, `repos/${THIS_REPOSITORY}`)).full_name;
  const base = await baseTip(site);
  if (!(await isAncestor(repo, from, await fetchBase(site)))) {
    if (await isAncestor(repo, from, base))
      throw new Refusal(
        'conflict',
        `${checkoutOf(job).base} has commits that origin lacks, and the pull request would publish them unreviewed. Push them first: muxcrew base push`,
      );
    // The branch would publish the commits that the base has dropped.
    const { conflicts } = await applyChange(repo, { from, commit: approved }, base);
    if (conflicts.length > 0)
      return void (await unlessMoved(context, job, (tx) => returnToReview(tx, job, conflictStatus(job, conflicts))));
    await moveOntoBase(context, site, { from, commit: approved }, base);
    return void (await checkAgain(context, job, { kind: 'base-rewritten', base: checkoutOf(job).base }));
  }

  const commit = await push(context, site, { from, commit: approved });
  const { number, html_url: url } = job.pull?.isOpen
    ? { ...job.pull, html_url: job.pull.url }
    : await openOrFind(site, name);

  await context.store.transact(async (tx) => {
    const now = await getTask(tx.db, job.id);
    const pull: Pull = {
      rounds: 0,
      seen: [],
      ...now.pull,
      repository: name,
      number,
      url,
      isOpen: true,
      from,
      pushed: commit,
      head: undefined,
      checks: [],
    };
    // What was pushed is noted even if the job has been cancelled meanwhile.
    await (now.version === job.version
      ? moveJob(tx, now, 'review', { pull, status: { kind: 'pull-open', number, checks: [] } })
      : updateJob(tx, now, { pull }));
  });
}

/** An undo rewrites the branch, so our own last push may be overwritten. Anybody else's may not. */
async function push(context: Context, site: TaskSite, change: Change): Promise<string> {
  const { job, repo, workplace } = site;
  const { branch } = checkoutOf(job);
  const [target, ours] = [`refs/heads/${branch}`, `refs/muxcrew/pushed/${job.id}`];
  const [theirs = ''] = (await git(repo, ['ls-remote', 'origin', target])).split('\t');
  if (theirs && theirs !== (await resolveCommit(repo, ours)) && !(await isAncestor(repo, theirs, change.commit)))
    throw new Refusal(
      'conflict',
      `somebody else has pushed to ${branch}. To take that in, run in ${workplace.path}: git pull --no-rebase origin ${branch}`,
    );
  const commit = await asReviewed(context, site, change, theirs);
  const hasWorktree = findPrivateFolder(workplace.path) !== undefined;
  if (hasWorktree) await runPrePushHook(site, [commit, commit, target, theirs || '0'.repeat(commit.length)]);
  await git(repo, [
    'push',
    ...(hasWorktree ? ['--no-verify'] : []),
    '--no-follow-tags',
    `--force-with-lease=${target}:${theirs}`,
    'origin',
    `${commit}:${target}`,
  ]);
  await git(repo, ['update-ref', ours, commit]);
  return commit;
}

/** The hook runs in the sandbox, which has no login for the remote. So Git LFS uploads its files afterwards, outside. */
async function runPrePushHook(site: TaskSite, update: string[]): Promise<void> {
  const { repo, workplace, settings } = site;
  const input = `${update.join(' ')}\n`;
  const url = await git(repo, ['remote', 'get-url', '--push', 'origin']);
  const usesLfs = await withHooks(site, workplace.path, ['pre-push'], async (worktree, hooks) => {
    const hook = join(hooks, 'pre-push');
    if (!((statSync(hook, { throwIfNoEntry: false })?.mode ?? 0) & 0o111)) return false;
    // Before version 2.40, `git hook run` cannot give a hook its input.
    const args = ['-c', `alias.pre-push-hook=!${shellWord(hook)}`, 'pre-push-hook', 'origin', url];
    const env = { ...worktree.env, GIT_LFS_SKIP_PUSH: '1' };
    const { exitCode, output } = await tryGit({ ...worktree, env }, args, {
      input,
      timeoutMs: settings.check_timeout_seconds * 1000,
    });
    if (exitCode !== 0) throw new Refusal('conflict', `the pre-push hook refuses the push:\n${output}`);
    return existsSync(join(commonFolder(repo.path), 'lfs', 'objects'));
  });
  if (usesLfs) await git(repo, ['lfs', 'pre-push', 'origin', url], { input });
}

/**
 * One commit of the approved files on top of what origin has, which becomes the job's branch. The commits on the way
 * there may hold what a later one removed, and no review has shown that.
 */
async function asReviewed(context: Context, site: TaskSite, { from, commit }: Change, theirs: string): Promise<string> {
  const { job, repo, settings } = site;
  const pushed = theirs && (await isAncestor(repo, theirs, commit)) ? [theirs] : [];
  const parents = pushed[0] && (await isAncestor(repo, from, pushed[0])) ? pushed : [...pushed, from];
  if (Number(await git(repo, ['rev-list', '--count', commit, '--not', ...parents])) <= 1) return commit;
  const message = job.message?.committed ?? (await maskSecrets(await messageOfCommit(repo, commit)));
  const timeoutMs = settings.commit_timeout_seconds * 1000;
  const single = await signedCommit(repo, { tree: await treeOf(repo, commit), parents, message, timeoutMs });
  await git(repo, ['update-ref', '--create-reflog', leftRef(job.id), commit]);
  await git(repo, ['update-ref', `refs/heads/${checkoutOf(job).branch}`, single, commit]);
  const reviewed = job.reviewed && { ...job.reviewed, commit: single };
  await unlessMoved(context, job, (tx, now) => updateJob(tx, now, { commit: single, reviewed }));
  return single;
}

/** The commit that origin has for a job's base. */
export async function fetchBase({ job, repo }: TaskSite): Promise<string> {
  const { base } = checkoutOf(job);
  const tracking = `refs/remotes/origin/${base}`;
  const refspec = `+refs/heads/${base}:${tracking}`;
  await git(repo, ['fetch', '--quiet', '--no-write-fetch-head', '--no-recurse-submodules', 'origin', refspec]);
  return git(repo, ['rev-parse', tracking]);
}

async function openOrFind(site: TaskSite, repository: string): Promise<Opened> {
  const { job, repo } = site;
  const route = `repos/${repository}/pulls`;
  const head = `${(await ownerOfOrigin(repo)) ?? repository.split('/')[0]}:${checkoutOf(job).branch}`;
  const [existing] = await fetchOne<Opened[]>(repo, `${route}?${new URLSearchParams({ head, state: 'open' })}`);
  const text = splitPullText(await draftPullText(site, job.reviewed?.from ?? ''));
  return (
    existing ??
    fetchOne<Opened>(repo, route, { ...text, head, base: checkoutOf(job).base, draft: job.pullText.isDraft })
  );
}

/** origin may be the person's fork. */
async function ownerOfOrigin(repo: Checkout): Promise<string | undefined> {
  return /([^/:]+)\/[^/]+\/?$/.exec((await tryGit(repo, ['config', 'remote.origin.url'])).stdout)?.[1];
}
