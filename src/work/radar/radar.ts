import { existsSync } from 'node:fs';
import { and, eq, isNotNull, ne, sql } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { projects } from '../../core/projects/tables.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { jobsAround } from '../board/list.ts';
import { getTask, isCard, isOwnCheckout, isUnendedJob } from '../jobs/find.ts';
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
    const [{ id, title }, { commit, bakeoff, conflicts }, { base, startCommit, baseCommits }] = [
      jobs,
      tasks,
      checkouts,
    ];
    const rows = await store.db
      .select({
        id,
        title,
        base,
        commit,
        bakeoff,
        conflicts,
        startCommit,
        baseCommits,
        path: projects.path,
        isLive: sql<boolean>`${isLive}`,
      })
      .from(jobs)
      .innerJoin(tasks, eq(tasks.id, jobs.id))
      .innerJoin(checkouts, isOwnCheckout)
      .innerJoin(projects, eq(projects.id, jobs.projectId))
      .where(isWatched)
      .orderBy(jobs.number);
    for (const path of sweepers.keys()) if (!rows.some((row) => row.path === path)) sweepers.delete(path);
    for (const path of new Set(rows.map((row) => row.path))) {
      const own = rows.filter((row) => row.path === path);
      const live = own.filter((row) => row.isLive && existsSync(path));
      const sweeper = sweepers.get(path) ?? new Sweeper();
      if (live.length > 0) sweepers.set(path, sweeper);
      else sweepers.delete(path);
      const found = live.length > 0 ? await sweeper.sweep({ path, env: environments.plain }, live) : undefined;
      const changed = own.filter((row) => JSON.stringify(found?.get(row.id) ?? []) !== JSON.stringify(row.conflicts));
      if (changed.length === 0) continue;
      await store.transact(async (tx) => {
        for (const row of changed) {
          const [job, conflicts] = [await getTask(tx.db, row.id), found?.get(row.id) ?? []];
          const status = job.commit === row.commit ? readinessOf(job, conflicts) : undefined;
          await updateJob(tx, job, { conflicts, status });
          if (status) await showBlocker(tx, job.id, status.kind === 'ready' ? undefined : status);
          tx.emit({ jobId: row.id }, { type: 'job.conflicts' });
        }
      });
    }
  });
}

/** The status of a job in review, as its base moves. One that tells of a failed merge stays. */
function readinessOf(job: Task, conflicts: Conflict[]): Status | undefined {
  const { id, statusKind, check } = job;
  if (statusKind !== 'ready' && statusKind !== 'new-conflict') return undefined;
  const files = conflicts.find(({ jobId }) => jobId === null)?.files.join(', ');
  if (!files) return { kind: 'ready', hasPassed: check?.passed };
  return { kind: 'new-conflict', id, base: checkoutOf(job).base, files: shorten(files, 300) };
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
      const [{ id, title }, { base }, { conflicts }] = [jobs, checkouts, tasks];
      return context.store.db
        .select({ id, title, base, conflicts })
        .from(jobs)
        .innerJoin(tasks, eq(tasks.id, jobs.id))
        .innerJoin(checkouts, isOwnCheckout)
        .where(and(hasConflicts, await jobsAround(context, folder)))
        .orderBy(jobs.number);
    },
  }),
};
