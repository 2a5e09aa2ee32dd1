import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { and, eq, isNotNull, ne, sql } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { projects } from '../../core/projects/tables.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Db } from '../../system/db/store.ts';
import { projectIdAround } from '../board/list.ts';
import { getTask, hasCheckout, isCard, isOwnCheckout, isUnendedJob } from '../jobs/find.ts';
import { partIn } from '../jobs/parts.ts';
import type { Status } from '../jobs/status.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { conflictsView } from '../jobs/view.ts';
import { updateJob } from '../jobs/write.ts';
import { showBlocker } from '../merge/review.ts';
import { type Conflict, tasks } from '../tasks/tables.ts';
import { checkouts } from '../workspaces/tables.ts';
import { Sweeper } from './sweep.ts';

/** A busy agent saves many checkpoints a second. */
const REST_MS = 1000;
/** Nothing tells us when the person commits to the base. */
const POLL_MS = 10_000;

const isLive = and(isCard, isUnendedJob, ne(jobs.state, 'backlog'), isNotNull(checkouts.startCommit));
const hasConflicts = sql`${tasks.conflicts} <> '[]'`;
/** As two lookups, since an "or" over two tables would read every job that there ever was. */
const isWatched = sql`${jobs.id} in (
  select ${jobs.id} from ${jobs} where ${isUnendedJob} and ${jobs.state} <> 'backlog'
  union select ${tasks.id} from ${tasks} where ${hasConflicts}
) and (${isLive} or ${hasConflicts})`;
const sweepers = new Map<string, Sweeper>();

/** Keeps on each job's row what it will conflict with. */
export function startRadar(context: Context): Stoppable {
  let hasFailed = false;
  const onError = (error: unknown) => {
    hasFailed = true;
    context.log.warn({ error: messageOf(error) }, 'the radar failed');
  };
  const worker = createWorker(() => {
    hasFailed = false;
    return refresh(context).catch(onError);
  }, onError);
  let soon: NodeJS.Timeout | undefined;
  const unlisten = context.store.listen((events) => {
    // The person who has merged one job opens the next at once.
    if (events.some(({ type }) => type === 'decision.settled')) worker.wake();
    if (soon || !events.some(({ type }) => ['checkpoint', 'job.state', 'job.edited'].includes(type))) return;
    soon = setTimeout(() => {
      soon = undefined;
      worker.wake();
    }, REST_MS);
  });
  const poll = setInterval(() => {
    if (hasFailed || [...sweepers.values()].some(({ bases }) => bases.mayHaveMoved)) worker.wake();
  }, POLL_MS);
  worker.wake();
  return {
    stop() {
      unlisten();
      clearTimeout(soon);
      clearInterval(poll);
      return worker.stop();
    },
  };
}

function refresh({ store, environments, inWorktree }: Context): Promise<void> {
  return inWorktree('radar', async () => {
    const parts = await watchedParts(store.db);
    const found = new Map<WatchedPart, Conflict[]>();
    const failures: unknown[] = [];
    for (const path of sweepers.keys()) if (!parts.some((part) => part.path === path)) sweepers.delete(path);
    for (const path of new Set(parts.map((part) => part.path))) {
      const own = parts.filter((part) => part.path === path);
      const live = own.filter((part) => part.isLive && existsSync(path));
      const sweeper = sweepers.get(path) ?? new Sweeper();
      if (live.length > 0) sweepers.set(path, sweeper);
      else sweepers.delete(path);
      try {
        const swept = live.length > 0 ? await sweeper.sweep({ path, env: environments.plain }, live) : undefined;
        for (const part of own) found.set(part, swept?.get(part.id) ?? []);
      } catch (error) {
        failures.push(error);
      }
    }

    const byJob = new Map<string, WatchedPart[]>();
    for (const part of parts) byJob.set(part.id, [...(byJob.get(part.id) ?? []), part]);
    const changed = [...byJob].flatMap(([id, own]) => {
      if (!own.every((part) => found.has(part))) return [];
      const conflicts = combine(own, found);
      return JSON.stringify(conflicts) === JSON.stringify(own[0]?.conflicts) ? [] : { id, own, conflicts };
    });
    if (changed.length > 0)
      await store.transact(async (tx) => {
        for (const { id, own, conflicts } of changed) {
          const job = await getTask(tx.db, id);
          const isAsSwept = own.every(({ projectId, commit }) => partIn(job, projectId).commit === commit);
          const status = isAsSwept ? readinessOf(job, conflicts) : undefined;
          await updateJob(tx, job, { conflicts, status });
          if (status) await showBlocker(tx, id, status.kind === 'ready' ? undefined : status);
          tx.emit({ jobId: id }, { type: 'job.conflicts' });
        }
      });
    if (failures.length > 0) throw failures[0];
  });
}

type WatchedPart = Awaited<ReturnType<typeof watchedParts>>[number];

/** One for each repository of each job, the job's own first. */
async function watchedParts(db: Db) {
  const [{ id, title }, { commit, bakeoff, conflicts }] = [jobs, tasks];
  const { projectId, base, worktree, startCommit, baseCommits, part } = checkouts;
  const rows = await db
    .select({
      ...{ id, title, commit, bakeoff, conflicts, projectId, base, worktree, startCommit, baseCommits, part },
      path: projects.path,
      isLive: sql<boolean>`${isLive}`,
    })
    .from(jobs)
    .innerJoin(tasks, eq(tasks.id, jobs.id))
    .innerJoin(checkouts, eq(checkouts.workspaceId, jobs.id))
    .innerJoin(projects, eq(projects.id, checkouts.projectId))
    .where(isWatched)
    .orderBy(jobs.number, isNotNull(part), worktree);
  return rows.map(({ part, ...row }) => ({ ...row, isOwn: !part, commit: part ? part.commit : row.commit }));
}

/** A job's conflicts in all of its repositories: one for each base, and one for each other job. */
function combine(parts: WatchedPart[], found: Map<WatchedPart, Conflict[]>): Conflict[] {
  const all: Conflict[] = [];
  for (const part of parts) {
    const name = basename(part.worktree);
    for (const conflict of found.get(part) ?? []) {
      const files = conflict.files.map((path) => (part.isOwn ? path : `../${name}/${path}`));
      const known = conflict.jobId === null ? undefined : all.find(({ jobId }) => jobId === conflict.jobId);
      const base = conflict.jobId === null && parts.length > 1 ? `${part.base} of ${name}` : undefined;
      if (known) known.files.push(...files);
      else all.push({ ...conflict, files, base });
    }
  }
  return all;
}

/** The status of a job in review, as its base moves. One that tells of a failed merge stays. */
function readinessOf(job: Task, conflicts: Conflict[]): Status | undefined {
  const { id, statusKind, check } = job;
  if (statusKind !== 'ready' && statusKind !== 'new-conflict') return undefined;
  const withBases = conflicts.filter(({ jobId }) => jobId === null);
  const files = withBases.flatMap((one) => one.files).join(', ');
  const base = withBases.map((one) => one.base ?? checkoutOf(job).base).join(' and ');
  if (!files) return { kind: 'ready', hasPassed: check?.passed, below: checkoutOf(job).stackedOn ?? undefined };
  return { kind: 'new-conflict', id, base, files: shorten(files, 300) };
}

export const radarOperations = {
  'jobs.radar': defineOperation({
    summary: 'Tell which live jobs will conflict with each other or with their base, as of now',
    input: z.strictObject({ folder: inputs.folder.optional() }),
    output: z.array(
      z.object({ id: z.string(), title: z.string(), base: z.string().nullable(), conflicts: conflictsView }),
    ),
    async handle(context, { folder }) {
      await refresh(context);
      const projectId = await projectIdAround(context, folder);
      const [{ id, title }, { base }, { conflicts }] = [jobs, checkouts, tasks];
      return context.store.db
        .select({ id, title, base, conflicts })
        .from(jobs)
        .innerJoin(tasks, eq(tasks.id, jobs.id))
        .innerJoin(checkouts, isOwnCheckout)
        .where(and(hasConflicts, projectId === undefined ? undefined : hasCheckout(eq(checkouts.projectId, projectId))))
        .orderBy(jobs.number);
    },
  }),
};
