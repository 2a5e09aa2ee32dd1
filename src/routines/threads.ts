import { and, desc, eq, inArray, isNull } from 'drizzle-orm';
import type { Db } from '../db/store.ts';
import { getJob } from '../jobs/rows.ts';
import { plural } from '../text/quantities.ts';
import { READ_ONLY, type ThreadKind } from '../threads/purpose.ts';
import { firings, routines } from './tables.ts';

export const watch: ThreadKind = {
  part: () => ({
    instructions:
      'You watch a web page for a person. You are given what they want to know, and how its text has changed. Report briefly what changed and whether it matters to them.',
  }),
};

const MANAGER = [
  `You are the project manager of a person who runs several coding agents at once with muxcrew. You are in their project's folder. ${READ_ONLY}`,
  "In each pass, read the board, and the real diffs of what is in progress or in review: an agent's own summary is no proof. Only the person can approve or merge.",
  'End each pass with a short report under three headings: Progress, What I did, Open points.',
].join('\n');

export const manager: ThreadKind = {
  async part({ store }, { job }) {
    const { maxStarts } = await passOf(store.db, job.id);
    const limit = `You may start ${maxStarts === 0 ? 'no job' : `at most ${plural(maxStarts, 'job')}`} in this pass, and never one whose origin is "outside".`;
    return { instructions: MANAGER, request: limit, hasTools: true };
  },
};

/** The pass that a manager's thread is in. One whose routine is gone may start nothing. */
export async function passOf(db: Db, threadId: string): Promise<{ firingId: string | null; maxStarts: number }> {
  const [pass] = await db
    .select({ firingId: firings.id, maxStarts: routines.maxStarts })
    .from(firings)
    .innerJoin(routines, eq(routines.id, firings.routineId))
    .where(and(eq(routines.threadId, threadId), eq(firings.state, 'started')))
    .orderBy(desc(firings.createdAt))
    .limit(1);
  return pass ?? { firingId: null, maxStarts: 0 };
}

/** A standing thread goes on, so how each turn ended is kept with the firing that began it. */
export function withReports(kind: ThreadKind): ThreadKind {
  return {
    ...kind,
    async onConcluded(tx, concluded) {
      await kind.onConcluded?.(tx, concluded);
      const { id, origin, state, summary, reason } = await getJob(tx.db, concluded.id);
      if (origin !== 'routine' || (state !== 'done' && state !== 'failed')) return;
      const latest = tx.db
        .select({ id: firings.id })
        .from(firings)
        .where(eq(firings.jobId, id))
        .orderBy(desc(firings.createdAt))
        .limit(1);
      const outcome = state === 'done' ? { report: summary ?? '' } : { reason };
      await tx.db
        .update(firings)
        .set(outcome)
        .where(and(inArray(firings.id, latest), isNull(firings.report)));
      tx.emit({ jobId: id }, { type: 'routine.reported' });
    },
  };
}
