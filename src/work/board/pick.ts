import { and, arrayOverlaps, eq, ne } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import { oneLine } from '../../lib/text/visible.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { isCard, selectTasks } from '../jobs/find.ts';
import { partsOf } from '../jobs/parts.ts';
import { cancelJob } from '../jobs/stop.ts';
import { jobs } from '../jobs/tables.ts';
import { hasLanded, type Task } from '../jobs/types.ts';
import { tasks } from '../tasks/tables.ts';

type Choice = Pick<Task, 'engine' | 'tier' | 'model'>;

/** A contender that is beyond being discarded. */
export interface Winner {
  job: Task;
  name: string;
  /** As it follows the name in a sentence. */
  how: string;
  /** What to do for another to take its place. */
  advice: string;
}

export const contenderName = ({ engine, tier, model }: Choice) => [engine, tier ?? model].filter(Boolean).join(':');

/** Those that share an engine and a model are numbered. */
export function nameAmong(all: Task[], job: Task): string {
  const alike = all.filter((one) => contenderName(one) === contenderName(job));
  const number = alike.length > 1 ? ` #${alike.findIndex(({ id }) => id === job.id) + 1}` : '';
  return `${oneLine(contenderName(job))}${number}`;
}

export const jobsOfBakeoff = async (db: Db, bakeoff: string | null) =>
  bakeoff ? selectTasks(db, eq(tasks.bakeoff, bakeoff)) : [];

export const isInTheRunning = ({ isDiscarded, state }: Task) => !isDiscarded && state !== 'done';

/** How the rest of a job's bake-off stands. */
export async function standingOf(db: Db, job: Task) {
  const all = await jobsOfBakeoff(db, job.bakeoff);
  const others = all.filter(({ id }) => id !== job.id);
  return {
    name: nameAmong(all, job),
    rivals: others.filter(isInTheRunning),
    winner: await findWinner(db, all, others),
  };
}

export async function findWinner(db: Db, all: Task[], among = all): Promise<Winner | undefined> {
  for (const job of among.filter(({ isDiscarded }) => !isDiscarded)) {
    const [{ id, state }, name] = [job, nameAmong(all, job)];
    if (state === 'merging')
      return { job, name, how: 'is being merged', advice: `stop that first: muxcrew cancel ${id}` };
    if (hasLanded(job) && !(await isReverted(db, id)))
      return { job, name, how: 'has landed', advice: `revert it first: muxcrew revert ${id}` };
    const pull = partsOf(job).find((part) => part.pull?.isOpen)?.pull;
    // Discarding its job would leave that open for anybody to merge.
    if (state !== 'done' && pull?.isOpen)
      return { job, name, how: 'has an open pull request', advice: `close that first: ${pull.url}` };
  }
  return undefined;
}

/** A revert can itself have been reverted. */
async function isReverted(db: Db, id: string): Promise<boolean> {
  for (const revert of await selectTasks(db, and(isCard, eq(jobs.parentId, id), eq(jobs.state, 'done'))))
    if (revert.statusKind === 'already-on-base' || (hasLanded(revert) && !(await isReverted(db, revert.id))))
      return true;
  return false;
}

/** Makes one job of a bake-off the job. Every way to land one passes here, so no second one lands unasked. */
export async function pickJob(tx: Tx, job: Task): Promise<void> {
  const { name, winner } = await standingOf(tx.db, job);
  if (winner)
    throw new Refusal(
      'conflict',
      [
        `In its bake-off, ${winner.name} ${winner.how}, so ${name} cannot be picked or merged.`,
        `To put it in that one's place, ${winner.advice}`,
        winner.job.state !== 'merging' && 'To land both, say so on the pick decision: muxcrew inbox',
      ]
        .filter(Boolean)
        .join('\n'),
    );
  await discardRivals(tx, job);
}

/** What was to come after any of the others comes after this one. */
export async function discardRivals(tx: Tx, job: Task): Promise<void> {
  const all = await jobsOfBakeoff(tx.db, job.bakeoff);
  const others = all.filter(({ id }) => id !== job.id);
  const status = { kind: 'discarded', forId: job.id, forName: nameAmong(all, job) } as const;
  for (const rival of others.filter(isInTheRunning))
    await cancelJob(tx, rival, { isDiscarded: true, cleanup: 'due', status });
  const ids = others.map(({ id }) => id);
  const waiting =
    ids.length > 0 ? await selectTasks(tx.db, and(arrayOverlaps(tasks.after, ids), ne(jobs.id, job.id))) : [];
  for (const { id, after } of waiting) {
    const moved = new Set(after.map((one) => (ids.includes(one) ? job.id : one)));
    await tx.db
      .update(tasks)
      .set({ after: [...moved] })
      .where(eq(tasks.id, id));
    tx.emit({ jobId: id }, { type: 'job.edited' });
  }
  tx.emit({ jobId: job.id }, { type: 'job.edited' });
}
