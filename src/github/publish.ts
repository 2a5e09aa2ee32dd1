import type { Context } from '../context.ts';
import { applyChange } from '../git/fork.ts';
import { isAncestor, resolveCommit } from '../git/repository.ts';
import { type Checkout, git, tryGit } from '../git/run.ts';
import { findPrivateFolder } from '../git/worktree.ts';
import { baseTip } from '../jobs/base.ts';
import { moveOntoBase } from '../jobs/bring-base.ts';
import { getJob, moveJob, updateJob } from '../jobs/rows.ts';
import { type Site, withOwnEnvironment } from '../jobs/site.ts';
import type { Pull } from '../jobs/tables.ts';
import { describeConflict } from '../merge/card.ts';
import { draftPullText, splitPullText } from '../merge/message.ts';
import { checkAgain, recheckIfChanged } from '../merge/review.ts';
import { Refusal } from '../refusal.ts';
import { describePull } from './describe.ts';
import { fetchOne, THIS_REPOSITORY } from './gh.ts';

interface Opened {
  number: number;
  html_url: string;
}

/** Pushes the commit that was approved, and sees that it has a pull request. Each step finds itself done after a crash. */
export async function publish(context: Context, site: Site): Promise<void> {
  const { job, repo } = site;
  if (await recheckIfChanged(context, site)) return;
  const [commit, from] = [job.commit ?? '', job.reviewed?.from ?? ''];
  // Asked first, so that nothing is pushed where no pull request could follow.
  const name =
    job.pull?.repository ?? (await fetchOne<{ full_name: string }>(repo, `repos/${THIS_REPOSITORY}`)).full_name;
  const base = await baseTip(site);
  if (!(await isAncestor(repo, from, await fetchBase(site)))) {
    if (await isAncestor(repo, from, base))
      throw new Refusal(
        'conflict',
        `${job.base} has commits that origin lacks, and the pull request would publish them unreviewed. Push them first: muxcrew base push`,
      );
    // The branch would publish the commits that the base has dropped.
    const { conflicts } = await applyChange(repo, { from, commit }, base);
    if (conflicts.length > 0) throw new Refusal('conflict', describeConflict(job, conflicts));
    await moveOntoBase(context, site, { from, commit }, base);
    return void (await checkAgain(context, job, `${job.base} was rewritten, so its commits were made anew on it`));
  }

  await push(site, commit);
  const { number, html_url: url } = job.pull?.isOpen
    ? { ...job.pull, html_url: job.pull.url }
    : await openOrFind(site, name);

  await context.store.transact(async (tx) => {
    const now = await getJob(tx.db, job.id);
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
      ? moveJob(tx, now, 'review', { pull, reason: describePull(pull) })
      : updateJob(tx, now, { pull }));
  });
}

/** An undo rewrites the branch, so our own last push may be overwritten. Anybody else's may not. */
async function push(site: Site, commit: string): Promise<void> {
  const { job, repo, workplace } = site;
  const [target, ours] = [`refs/heads/${job.branch}`, `refs/muxcrew/pushed/${job.id}`];
  const [theirs = ''] = (await git(repo, ['ls-remote', 'origin', target])).split('\t');
  if (theirs && theirs !== (await resolveCommit(repo, ours)) && !(await isAncestor(repo, theirs, commit)))
    throw new Refusal(
      'conflict',
      `somebody else has pushed to ${job.branch}. To take that in, run in ${workplace.path}: git pull --no-rebase origin ${job.branch}`,
    );
  await git(findPrivateFolder(workplace.path) ? await withOwnEnvironment(site, workplace.path) : repo, [
    'push',
    '--no-follow-tags',
    `--force-with-lease=${target}:${theirs}`,
    'origin',
    `${commit}:${target}`,
  ]);
  await git(repo, ['update-ref', ours, commit]);
}

/** The commit that origin has for a job's base. */
export async function fetchBase({ job, repo }: Site): Promise<string> {
  const tracking = `refs/remotes/origin/${job.base}`;
  await git(repo, [
    'fetch',
    '--quiet',
    '--no-write-fetch-head',
    '--no-recurse-submodules',
    'origin',
    `+refs/heads/${job.base}:${tracking}`,
  ]);
  return git(repo, ['rev-parse', tracking]);
}

async function openOrFind(site: Site, repository: string): Promise<Opened> {
  const { job, repo } = site;
  const route = `repos/${repository}/pulls`;
  const head = `${(await ownerOfOrigin(repo)) ?? repository.split('/')[0]}:${job.branch}`;
  const [existing] = await fetchOne<Opened[]>(repo, `${route}?${new URLSearchParams({ head, state: 'open' })}`);
  const text = splitPullText(await draftPullText(site, job.reviewed?.from ?? ''));
  return existing ?? fetchOne<Opened>(repo, route, { ...text, head, base: job.base, draft: job.pullText.isDraft });
}

/** origin may be the person's fork. */
async function ownerOfOrigin(repo: Checkout): Promise<string | undefined> {
  return /([^/:]+)\/[^/]+\/?$/.exec((await tryGit(repo, ['config', 'remote.origin.url'])).stdout)?.[1];
}
