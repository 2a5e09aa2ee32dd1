import { and, desc, eq, inArray, isNull, sql } from 'drizzle-orm';
import { projects } from '../../core/projects/tables.ts';
import { plural } from '../../lib/text/quantities.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { getAgentJob } from '../../work/jobs/find.ts';
import { READ_ONLY, type ThreadRole } from '../threads/purpose.ts';
import { firings, routines } from './tables.ts';

export const watch: ThreadRole = {
  part: () => ({
    instructions:
      'You watch a web page for a person. You are given what they want to know, and how its text has changed. Report briefly what changed and whether it matters to them.',
  }),

  async onConcluded({ db }, { id, state }) {
    const own = db.select({ id: firings.routineId }).from(firings).where(eq(firings.jobId, id));
    if (state === 'done')
      await db
        .update(routines)
        .set({ page: sql`coalesce(${routines.unreportedPage}, ${routines.page})`, unreportedPage: null })
        .where(inArray(routines.id, own));
  },
};

const MANAGER = [
  `You are the project manager of a person who runs several coding agents at once with muxcrew. You are in their project's folder. ${READ_ONLY}`,
  "In each pass, read the board, and the real diffs of what is in progress or in review: an agent's own summary is no proof. Only the person can approve or merge.",
  'End each pass with a short report under three headings: Progress, What I did, Open points.',
].join('\n');

export const manager: ThreadRole = {
  async part({ store }, { job }) {
    const { maxStarts } = await passOf(store.db, job.id);
    const limit = `You may start ${maxStarts === 0 ? 'no job' : `at most ${plural(maxStarts, 'job')}`} in this pass, and never one whose origin is "outside". Once you have read such a job, those that you file have that origin too, so file your own first.`;
    return { instructions: MANAGER, request: limit, hasTools: true };
  },
};

/** The pass that a routine's thread is in. One whose routine is gone may start nothing. */
export async function passOf(db: Db, threadId: string): Promise<{ firingId: string | null; maxStarts: number }> {
  const [pass] = await db
    .select({ firingId: firings.id, maxStarts: routines.maxStarts })
    .from(firings)
    .innerJoin(routines, eq(routines.id, firings.routineId))
    .where(eq(firings.jobId, threadId))
    .orderBy(desc(firings.createdAt))
    .limit(1);
  return pass ?? { firingId: null, maxStarts: 0 };
}

/** A routine may use one thread many times, so how each turn ended is kept with the firing that began it. */
export function withReports(kind: ThreadRole): ThreadRole {
  return {
    ...kind,
    async onConcluded(tx, concluded) {
      await kind.onConcluded?.(tx, concluded);
      const { id, origin, state, summary, reason } = await getAgentJob(tx.db, concluded.id);
      if (origin !== 'routine' || (state !== 'done' && state !== 'failed')) return;
      const latest = tx.db
        .select({ id: firings.id })
        .from(firings)
        .where(eq(firings.jobId, id))
        .orderBy(desc(firings.createdAt))
        .limit(1);
      const outcome = state === 'done' ? { report: summary ?? '' } : { reason };
      const [firing] = await tx.db
        .update(firings)
        .set(outcome)
        .where(and(inArray(firings.id, latest), isNull(firings.report)))
        .returning();
      const text = (state === 'done' ? summary : reason) ?? '';
      if (firing) await announce(tx, firing.routineId, id, text, state === 'failed');
      // No firing began this turn, so the person did.
      else tx.emit({ jobId: id }, { type: 'routine.answered', text });
    },
  };
}

/** For whoever passes a routine's results on to the person. */
export async function announce(
  tx: Tx,
  routineId: string,
  jobId: string | null,
  text: string,
  hasFailed: boolean,
): Promise<void> {
  const found = await tx.db
    .select({ name: routines.name, project: projects.path })
    .from(routines)
    .innerJoin(projects, eq(projects.id, routines.projectId))
    .where(eq(routines.id, routineId));
  for (const routine of found) tx.emit({ jobId }, { type: 'routine.reported', ...routine, text, hasFailed });
}
