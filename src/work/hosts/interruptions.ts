import { desc, eq } from 'drizzle-orm';
import type { Exit } from '../../core/runs/protocol.ts';
import { type Run, runs } from '../../core/runs/tables.ts';
import type { Db } from '../../system/db/store.ts';

const MOST_IN_A_ROW = 3;

/** A host restarts, or Nomad drains it, with nobody there to retry. So such a run starts again, unless that keeps happening. */
export async function startsAgain(db: Db, { machine, jobId }: Run, exit: Exit): Promise<boolean> {
  if (machine === null || exit.outcome !== 'interrupted') return false;
  const latest = await db
    .select({ exit: runs.exit })
    .from(runs)
    .where(eq(runs.jobId, jobId))
    .orderBy(desc(runs.createdAt))
    .limit(MOST_IN_A_ROW + 1);
  return latest.filter((one) => one.exit?.outcome === 'interrupted').length <= MOST_IN_A_ROW;
}
