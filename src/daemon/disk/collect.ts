import { existsSync, statfsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { and, eq, inArray, sql } from 'drizzle-orm';
import { z } from 'zod';
import { dropSnapshots } from '../../automation/members/snapshots.ts';
import { defaults } from '../../core/config/schema.ts';
import type { Context } from '../../core/context.ts';
import type { Settings } from '../../core/projects/settings.ts';
import { folderOf } from '../../core/runs/folder.ts';
import { findUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { until } from '../../lib/async/until.ts';
import { isDiskFull, messageOf } from '../../lib/refusal.ts';
import { plural } from '../../lib/text/quantities.ts';
import { DAY_MS } from '../../lib/time/periods.ts';
import { checkpointRefs, listCheckpoints } from '../../system/git/checkpoints/checkpoints.ts';
import { gitIn, keepUnderRef } from '../../system/git/checkpoints/snapshot.ts';
import { resolveCommit, treeOf } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { removeFolder } from '../../system/home/remove.ts';
import { sizeOf } from '../../system/home/size.ts';
import { leftBehind } from '../../work/history/steps.ts';
import { awaitsItsMachine } from '../../work/hosts/copies.ts';
import { getJob, hasBranch, selectJobs } from '../../work/jobs/find.ts';
import { partsOf } from '../../work/jobs/parts.ts';
import { type Site, siteOf, sitesOf } from '../../work/jobs/site.ts';
import { ENDED_STATES } from '../../work/jobs/states.ts';
import { withLeftovers } from '../../work/jobs/status.ts';
import { cancelJob } from '../../work/jobs/stop.ts';
import { jobs } from '../../work/jobs/tables.ts';
import { hasAgent, isService, isTask, type Job, startOf, worktreeOf } from '../../work/jobs/types.ts';
import { unlessMoved, updateJob } from '../../work/jobs/write.ts';
import { recoveryRef } from '../../work/workspaces/cleanup.ts';
import { namesIn } from '../../work/workspaces/folder-names.ts';
import { keptFolder } from '../../work/workspaces/kept-files.ts';
import { freeCheckFolders } from './check-folders.ts';
import { dropFolderHistory, jobsWithFolderHistory, sizeOfFolderHistory } from './folder-histories.ts';
import { freeReadyWorktrees } from './ready-worktrees.ts';
import { freeSandboxFolders } from './sandbox-folders.ts';

const CLEANUP_MARGIN_MS = 10 * 60_000;
const CHECK_FOLDER_IDLE_MS = 7 * DAY_MS;
const CACHE_IDLE_MS = 30 * DAY_MS;
const LEAST_ROOM_BYTES = 1_000_000;
const NO_ROOM = 'the disk is too full to save its work first. Free a few MB, then run gc again';

export const diskUsageView = z.object({
  id: z.string(),
  title: z.string(),
  isReady: z.boolean().optional().describe('Set for a ready worktree, whose id may be that of no job'),
  worktreeBytes: z.int(),
  journalBytes: z.int(),
  checkpoints: z.int(),
  keptBytes: z
    .int()
    .describe('Of its ignored files, which outlast its worktree, or of its checkpoints if it edited in place'),
  freesKept: z.boolean().describe('Whether those were deleted, or in a dry run would be'),
  keptBecause: z.string().nullable().describe('Null for what was freed, or in a dry run would be'),
});
type DiskUsage = z.infer<typeof diskUsageView>;
type Freed = Omit<DiskUsage, 'keptBytes' | 'freesKept'>;

type Limits = Pick<Settings, 'retention_days' | 'setup_timeout_seconds'>;

interface Wishes {
  /** In place of each project's `retention_days`. */
  days?: number;
  isDry?: boolean;
  /** Deletes the ignored files that were kept of jobs, which are nowhere else. */
  withKept?: boolean;
  /** A person who asks has no more use for what has landed or was discarded, however young. They get the rest listed. */
  isAsked?: boolean;
}

/** Frees what ended jobs hold on disk. Their transcripts, spend and recovery refs stay. */
export function collect(context: Context, wishes: Wishes): Promise<DiskUsage[]> {
  const { store, home } = context;
  return context.inWorktree('gc', async () => {
    const onDisk = namesIn(home.runs);
    const ran = await store.db
      .select({ id: runs.id, jobId: runs.jobId, state: runs.state })
      .from(runs)
      .where(sql`${runs.id} = any(${sql.param(onDisk)}::text[])`);
    const hasJournals = sql`${jobs.id} = any(${sql.param(ran.map(({ jobId }) => jobId))}::text[])`;
    const hasWorktree = sql`${hasBranch} and ${jobs.cleanup} is distinct from 'removed'`;
    const withKept = [...namesIn(home.kept), ...jobsWithFolderHistory(home)];
    const hasKept = sql`${jobs.id} = any(${sql.param(withKept)}::text[])`;
    const holdings: DiskUsage[] = [];
    const holdsFiles = sql`(${hasJournals} or ${hasWorktree} or ${hasKept})`;
    for (const job of await selectJobs(store.db, and(inArray(jobs.state, [...ENDED_STATES]), holdsFiles))) {
      const own = ran.filter(({ jobId }) => jobId === job.id);
      const journals = own.map(({ id }) => folderOf(home, id));
      const isEnding = own.some(({ state }) => state !== 'ended');
      const holding = await collectJob(context, job, wishes, journals, isEnding);
      if (holding) holdings.push({ ...holding, ...(await collectKept(context, job, holding, wishes)) });
    }
    if (wishes.isAsked) holdings.push(...(await freeReadyWorktrees(context, wishes)));
    if (!wishes.isDry) await freeCheckFolders(context, wishes.isAsked ? 0 : CHECK_FOLDER_IDLE_MS);
    // A worktree's packages may lead into the caches, so those outlast the jobs' usual retention.
    if (!wishes.isDry)
      await freeSandboxFolders(context, wishes.days === undefined ? CACHE_IDLE_MS : wishes.days * DAY_MS);
    return holdings;
  });
}

async function collectKept(context: Context, found: Job, { keptBecause }: Freed, { withKept, isDry }: Wishes) {
  const { home, store } = context;
  const { id, projectId } = found;
  const folder = keptFolder(home, id);
  const keptBytes = (await sizeOf(folder)) + (await sizeOfFolderHistory(context, found));
  const kept = { keptBytes, freesKept: Boolean(withKept) && !keptBecause && (keptBytes > 0 || existsSync(folder)) };
  if (!kept.freesKept || isDry) return kept;
  await removeFolder(folder);
  await dropFolderHistory(context, found, (await findUnended(store.db, eq(runs.projectId, projectId))).length === 0);
  await store.transact(async (tx) => {
    const job = await getJob(tx.db, id);
    if (job.status?.left) await updateJob(tx, job, { status: withLeftovers(job.status, { files: undefined }) });
  });
  return kept;
}

async function collectJob(
  context: Context,
  job: Job,
  wishes: Wishes,
  journals: string[],
  isEnding: boolean,
): Promise<Freed | undefined> {
  const holding = { id: job.id, title: job.title, worktreeBytes: 0, journalBytes: 0, checkpoints: 0 };
  try {
    const site = hasAgent(job) ? await siteOf(context, job) : undefined;
    const settings = site?.settings ?? { ...defaults, ...(await context.config.current()) };
    const worktree = worktreeOf(job);
    const isInUse =
      job.kind === 'member' && !ENDED_STATES.includes((await getJob(context.store.db, job.parentId ?? '')).state);
    if (isInUse || (job.kind === 'member' && worktreeOf(job) && !job.cleanup)) return undefined;
    const objection = isEnding ? 'its last run is still ending' : objectionTo(job, settings, wishes);
    if (objection && !wishes.isAsked) return undefined;
    for (const checkout of job.workspace?.checkouts ?? []) holding.worktreeBytes += await sizeOf(checkout.worktree);
    for (const folder of journals) holding.journalBytes += await sizeOf(folder);
    holding.checkpoints = site && worktree ? (await listCheckpoints(gitIn(site.repo), job.id)).length : 0;
    return { ...holding, keptBecause: objection ?? (wishes.isDry ? null : await free(context, job, settings, site)) };
  } catch (error) {
    return { ...holding, keptBecause: isDiskFull(error) ? NO_ROOM : messageOf(error) };
  }
}

function objectionTo(job: Job, settings: Limits, { days, isAsked }: Wishes): string | undefined {
  const isOver = job.state === 'done' || job.isDiscarded || isService(job);
  // Such a worktree holds work that no ref does, or its teardown has failed.
  if (job.cleanup === 'kept') return job.status?.left?.worktree?.replaceAll('\n', ' ') || 'its worktree was kept';
  if (isTask(job) && partsOf(job).some(({ pull }) => pull?.isOpen) && !isOver) return 'its pull request is open';
  const wait = days ?? (isAsked && isOver ? 0 : settings.retention_days);
  return Date.now() - job.movedAt.getTime() < wait * DAY_MS
    ? `it ended less than ${plural(wait, 'day')} ago`
    : undefined;
}

/** Gives the reason if something stays. */
async function free(context: Context, job: Job, settings: Limits, site: Site | undefined): Promise<string | null> {
  const { store, home } = context;

  if (startOf(job) && !job.cleanup) {
    const status = withLeftovers(job.status, { isCollected: true });
    await unlessMoved(context, job, (tx) => cancelJob(tx, job, { isDiscarded: true, cleanup: 'due', status }));
  }
  await until(
    async () =>
      (await getJob(store.db, job.id)).cleanup !== 'due' || isFull(home.root) || awaitsItsMachine(context, job),
    settings.setup_timeout_seconds * 1000 + CLEANUP_MARGIN_MS,
  );

  return context.inWorktree(worktreeOf(job) ?? job.id, async () => {
    const now = await getJob(store.db, job.id);
    if (!ENDED_STATES.includes(now.state)) return 'it was taken up again';
    if (startOf(now) && now.cleanup !== 'removed')
      return (
        objectionTo(now, settings, { days: 0 }) ??
        (isFull(home.root) ? NO_ROOM : (now.status?.left?.host ?? 'its clean-up has not finished'))
      );
    // An attempt is brought back from its checkpoints.
    if (site && startOf(now) && isTask(now)) {
      if (now.crew) await store.transact((tx) => dropSnapshots(tx, job.id));
      // Its own list points into the others, so that goes first.
      for (const one of await sitesOf(context, site)) await dropCheckpoints(one);
    }
    // Last, since it is by its journals that a job is found again after a crash.
    const hasEnded = and(eq(runs.jobId, job.id), eq(runs.state, 'ended'));
    for (const { id } of await store.db.select({ id: runs.id }).from(runs).where(hasEnded))
      await rm(folderOf(home, id), { recursive: true, force: true });
    return null;
  });
}

function isFull(path: string): boolean {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize < LEAST_ROOM_BYTES;
}

/** What was undone is work too, so the recovery ref takes it over. */
async function dropCheckpoints({ job, repo }: Site): Promise<void> {
  const all = await listCheckpoints(gitIn(repo), job.id);
  const undone = leftBehind(all).map(({ commit }) => commit);
  const ref = recoveryRef(job.id);
  const kept = (await resolveCommit(repo, ref)) ?? undone[0];
  if (kept && undone.length > 0) await keepUnderRef(repo, ref, await treeOf(repo, kept), [kept, ...undone]);
  await git(repo, ['update-ref', '--stdin'], {
    input: all.map(({ number }) => `delete ${checkpointRefs(job.id)}/${number}\n`).join(''),
  });
}
