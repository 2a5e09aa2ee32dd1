import { and, eq, gt, or, sql } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import { bases } from '../../core/projects/tables.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { DAY_MS } from '../../lib/time/periods.ts';
import { BranchWatch } from '../../system/git/branch-watch.ts';
import { endFamily, FAMILY_VARIABLE } from '../../system/process/family.ts';
import { getTask, isCard, isUnendedJob } from '../jobs/find.ts';
import { partIn } from '../jobs/parts.ts';
import { siteOf } from '../jobs/site.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf } from '../jobs/types.ts';
import { findBaseTip } from '../workspaces/base.ts';
import { checkouts } from '../workspaces/tables.ts';
import { isBase, refreshUpstream } from './upstream.ts';

/** A job's start has the machine to itself for this long. */
const AFTER_START_MS = 2000;
const POLL_MS = 10_000;
const FETCH_EVERY_MS = 5 * 60_000;

interface Watched {
  jobId: string;
  projectId: string;
  isLive: boolean;
  refs: BranchWatch;
  fetchedAt: number;
}

/** Follows the bases of the jobs of the last day: their names, and how far each is from its upstream. */
export function startBaseWatcher(context: Context): Stoppable {
  const { store, log } = context;
  const watched = new Map<string, Watched>();
  const marker = `fetch-${context.home.uniqueName}`;
  const onError = (error: unknown) => log.warn({ error: messageOf(error) }, 'cannot look at a base');
  const isFetchDue = ({ isLive, fetchedAt }: Watched) => isLive && Date.now() - fetchedAt > FETCH_EVERY_MS;

  async function look(one: Watched): Promise<void> {
    const fetches = isFetchDue(one);
    if (fetches) one.fetchedAt = Date.now();
    one.refs.settle();
    const site = await siteOf(context, partIn(await getTask(store.db, one.jobId), one.projectId));
    const before = checkoutOf(site.job).base;
    await findBaseTip(site);
    const { projectId, base } = checkoutOf(site.job);
    const repo = { ...site.repo, env: { ...site.repo.env, [FAMILY_VARIABLE]: marker } };
    const which = { projectId, branch: base, repo };
    if (before !== base) await refreshUpstream(context, { ...which, branch: before }, false);
    const { upstream } = await refreshUpstream(context, which, fetches && site.settings.fetch);
    // The config says which upstream it has.
    one.refs.from(repo, [which.branch], ['config', ...(upstream ? [upstream.tracking] : [])]);
    // Either may have moved during the fetch.
    if (upstream) await refreshUpstream(context, which, false);
  }

  // A base that cannot be read is looked at again when something happens, and not every second.
  const looker = createWorker(async (key: string) => {
    const one = watched.get(key);
    if (one) await look(one).catch(onError);
  }, onError);

  const lister = createWorker(async () => {
    const found = await basesOfRecentJobs(context);
    const keys = new Map(found.map((one) => [`${one.projectId} ${one.branch}`, one]));
    for (const key of watched.keys()) if (!keys.has(key)) watched.delete(key);
    for (const [key, { jobId, projectId, isLive }] of keys) {
      const known = watched.get(key);
      const one = Object.assign(known ?? { refs: new BranchWatch(), fetchedAt: 0 }, { jobId, projectId, isLive });
      watched.set(key, one);
      if (!known || isFetchDue(one) || one.refs.mayHaveMoved) looker.wake(key);
    }
    const stale = (await store.db.select().from(bases)).filter((one) => !keys.has(`${one.projectId} ${one.branch}`));
    for (const one of stale) await store.transact((tx) => tx.db.delete(bases).where(isBase(one)));
  }, onError);

  let soon: NodeJS.Timeout | undefined;
  const unlisten = store.listen((events) => {
    // A project that has moved keeps its refs somewhere else.
    if (events.some(({ type }) => type === 'project.added')) for (const key of watched.keys()) looker.wake(key);
    if (soon || !events.some(({ type }) => type === 'job.state' || type === 'job.edited')) return;
    soon = setTimeout(() => {
      soon = undefined;
      lister.wake();
    }, AFTER_START_MS);
  });
  const poll = setInterval(() => {
    for (const [key, one] of watched) if (isFetchDue(one) || one.refs.mayHaveMoved) looker.wake(key);
  }, POLL_MS);
  lister.wake();
  return {
    async stop() {
      unlisten();
      clearTimeout(soon);
      clearInterval(poll);
      await lister.stop();
      const stopped = looker.stop();
      // A remote that does not answer must not hold the daemon.
      if (watched.size > 0) await endFamily({ marker });
      await stopped;
    },
  };
}

/** Each with a job whose environment can reach its remote. */
function basesOfRecentJobs({ store }: Context) {
  const isRecent = or(isUnendedJob, gt(jobs.movedAt, new Date(Date.now() - DAY_MS)));
  return store.db
    .select({
      projectId: checkouts.projectId,
      branch: checkouts.base,
      jobId: sql<string>`(array_agg(${jobs.id} order by ${isUnendedJob} desc, ${jobs.number} desc))[1]`,
      isLive: sql<boolean>`bool_or(${isUnendedJob} and ${jobs.state} <> 'backlog')`,
    })
    .from(jobs)
    .innerJoin(checkouts, eq(checkouts.workspaceId, jobs.id))
    .where(and(isCard, isRecent))
    .groupBy(checkouts.projectId, checkouts.base);
}
