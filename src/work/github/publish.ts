import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { applyChange, type Change } from '../../system/git/fork.ts';
import { isAncestor } from '../../system/git/repository.ts';
import { type Checkout, tryGit } from '../../system/git/run.ts';
import { getTask } from '../jobs/find.ts';
import { baseOf, partIn } from '../jobs/parts.ts';
import { sitesOf, type TaskSite } from '../jobs/site.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { moveJob, unlessMoved, updateJob } from '../jobs/write.ts';
import { conflictStatus } from '../merge/blockers.ts';
import { draftPullText, splitPullText } from '../merge/message.ts';
import { checkAgain, recheckIfChanged, returnToReview } from '../merge/review.ts';
import type { Pull } from '../tasks/tables.ts';
import { baseTip } from '../workspaces/base.ts';
import { moveOntoBase } from '../workspaces/bring-base.ts';
import { type PullOnGitHub, whyNoPush } from './continue.ts';
import { fetchOne, THIS_REPOSITORY } from './gh.ts';
import { linkPulls } from './links.ts';
import { hasTheirCommits } from './moved-head.ts';
import { ofRepository, openStatus, routeOf } from './pulls.ts';
import { preparePush } from './push.ts';
import { fetchBranch } from './remotes.ts';
import { followBase } from './take-in.ts';

interface Opened {
  number: number;
  html_url: string;
}

/**
 * Pushes the commits that were approved, and sees that each has a pull request. Whatever can be refused is asked in
 * every repository before the first push. Each step finds itself done after a crash.
 */
export async function publish(context: Context, own: TaskSite): Promise<void> {
  const { job } = own;
  if (await recheckIfChanged(context, own)) return;
  const sites = await sitesOf(context, own);
  const changed = [];
  for (const site of sites) {
    // Only another repository has changed.
    if (site.job.pull?.continued && site.job.commit === site.job.pull.pushed && sites.length > 1) continue;
    await requirePushable(site);
    if (!site.job.commit || site.job.commit === checkoutOf(site.job).landedWork) continue;
    const change = { from: site.job.reviewed?.from ?? '', commit: site.job.commit };
    const repository =
      site.job.pull?.repository ??
      (await fetchOne<{ full_name: string }>(site.repo, `repos/${THIS_REPOSITORY}`)).full_name;
    if (!(await hasTheirCommits(context, site, change)) || !(await standsOnOrigin(context, site, change))) return;
    changed.push({ site, change, repository });
  }
  const ready = [];
  for (const one of changed) ready.push({ ...one, push: await preparePush(context, one.site, one.change) });
  for (const { push } of ready.slice(1)) await push.rehearse();

  for (const { site, change, repository, push } of ready) {
    await push.send();
    const { pull } = site.job;
    const { number, html_url: url } = pull?.isOpen
      ? { ...pull, html_url: pull.url }
      : await openOrFind(site, repository);
    const fresh = { repository, number, url, isOpen: true, from: change.from, pushed: push.commit, checks: [] };
    const continued =
      pull?.isOpen && pull.continued ? { ...pull.continued, whyNoPush: undefined, hasPushed: true } : undefined;
    const cleared = { head: undefined, mergedAs: undefined, continued };
    await storePull(context, site.job, (now) => ({ rounds: 0, seen: [], ...now, ...fresh, ...cleared }));
  }
  for (const { job: part, repo } of sites) {
    if (part.commit || !part.pull?.isOpen || part.pull.continued) continue;
    await fetchOne(repo, routeOf(part.pull), { state: 'closed' }, 'PATCH');
    await storePull(context, part, () => null);
  }
  await linkPulls(own.repo, await getTask(context.store.db, job.id));
  await unlessMoved(context, job, (tx, now) => moveJob(tx, now, 'review', { status: openStatus(now) }));
}

/** What was pushed is noted even if the job has been cancelled meanwhile. */
function storePull({ store }: Context, { id, projectId }: Task, make: (now: Pull | null) => Pull | null) {
  return store.transact(async (tx) => {
    const part = partIn(await getTask(tx.db, id), projectId);
    await updateJob(tx, part, { pull: make(part.pull) });
  });
}

/** A push to the branch of one that has merged would never land. */
async function requirePushable(site: TaskSite): Promise<void> {
  const { job, repo } = site;
  const { pull } = job;
  // One that the job continues is never replaced by a new one, which would publish its author's work as the person's.
  if (!pull || (!pull.isOpen && (!pull.continued || pull.mergedAs))) return;
  const now = await fetchOne<PullOnGitHub>(repo, routeOf(pull));
  await followBase(site, now);
  const name = `pull request #${pull.number}${ofRepository(job)}`;
  // One with no commit is to be closed, and may have been before a crash.
  if (now.merged || ((now.state !== 'open' || !pull.isOpen) && job.commit))
    throw new Refusal(
      'conflict',
      `${name} has been ${now.merged ? 'merged' : 'closed'}. See: muxcrew pr show ${job.id}`,
    );
  const obstacle = pull.continued && (await whyNoPush(repo, now));
  if (obstacle)
    throw new Refusal(
      'conflict',
      `nothing can be pushed to ${name}: ${obstacle}. Approve again once that has changed. The work is on the branch ${checkoutOf(job).branch}.`,
    );
}

/** Whether origin has all that lies under the change. If not, the job goes elsewhere first. */
async function standsOnOrigin(context: Context, site: TaskSite, change: Change): Promise<boolean> {
  const { job, repo } = site;
  if (job.pull?.continued && job.pull.isOpen && (await isAncestor(repo, change.from, job.pull.pushed))) return true;
  const base = await baseTip(site);
  if (await isAncestor(repo, change.from, await fetchBase(site))) return true;
  if (await isAncestor(repo, change.from, base))
    throw new Refusal(
      'conflict',
      `${baseOf(job)} has commits that origin lacks, and the pull request would publish them unreviewed. Push them first: muxcrew base push`,
    );
  if (job.pull?.isAwaited)
    throw new Refusal('conflict', `your ${baseOf(job)} lacks pull request #${job.pull.number}. Pull it first.`);
  // The branch would publish the commits that the base has dropped.
  const { conflicts } = await applyChange(repo, change, base);
  if (conflicts.length > 0)
    await unlessMoved(context, job, (tx) => returnToReview(tx, job, conflictStatus(job, conflicts)));
  else {
    await moveOntoBase(context, site, change, base);
    await checkAgain(context, job, { kind: 'base-rewritten', base: baseOf(job) });
  }
  return false;
}

/** The commit that origin has for a job's base. */
export function fetchBase({ job, repo }: TaskSite): Promise<string> {
  return fetchBranch(repo, job.pull?.continued?.remote ?? 'origin', checkoutOf(job).base);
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
