import { and, eq } from 'drizzle-orm';
import { digestOf } from '../../lib/digest.ts';
import type { Db } from '../../system/db/store.ts';
import type { Callers } from '../api/operation.ts';
import { isLive } from './queue.ts';
import { runs } from './tables.ts';

/** A run's token is good only while the run lives. */
export async function runWithToken(db: Db, token: string): Promise<Callers['run'] | undefined> {
  const [run] = await db
    .select({ runId: runs.id, jobId: runs.jobId })
    .from(runs)
    .where(and(isLive, eq(runs.tokenDigest, digestOf(token))));
  return run && { kind: 'run', ...run };
}
