import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { type Callers, defineOperation } from '../api/operation.ts';
import type { Db } from '../db/store.ts';
import { digestOf } from '../digest.ts';
import { isLive, subjectOf } from './queue.ts';
import { runs } from './tables.ts';

/** A run's token is good only while the run lives. */
export async function runWithToken(db: Db, token: string): Promise<Callers['run'] | undefined> {
  const [run] = await db
    .select({ runId: runs.id, jobId: runs.jobId })
    .from(runs)
    .where(and(isLive, eq(runs.tokenDigest, digestOf(token))));
  return run && { kind: 'run', ...run };
}

export const runOperations = {
  'runs.environment': defineOperation({
    summary: "Fetch the environment for the caller's own run",
    caller: 'run',
    input: z.strictObject({}),
    output: z.record(z.string(), z.string()),
    async handle({ environments, store }, _input, { runId, jobId: own }) {
      const [run] = await store.db.select({ ownerId: runs.ownerId }).from(runs).where(eq(runs.id, runId));
      const jobId = run?.ownerId ?? own;
      if (!environments.has(jobId)) {
        const text =
          "This run has the daemon's own environment: the daemon no longer holds that of the shell which made the job.";
        await store.transact(async (tx) =>
          tx.emit(subjectOf({ id: runId, jobId: own }), { type: 'notice', level: 'warning', text }),
        );
      }
      return environments.of(jobId);
    },
  }),
};
