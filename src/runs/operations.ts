import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { type Callers, defineOperation } from '../api/operation.ts';
import type { Db } from '../db/store.ts';
import { digestOf } from '../digest.ts';
import { isShared } from '../environments/plain.ts';
import { projects } from '../projects/tables.ts';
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
      const [run] = await store.db
        .select({ ownerId: runs.ownerId, path: projects.path })
        .from(runs)
        .innerJoin(projects, eq(projects.id, runs.projectId))
        .where(eq(runs.id, runId));
      const given = environments.given(run?.ownerId ?? own);
      if (given || !run) return given ?? environments.plain;
      const { env, warnings } = await environments.login(run.path);
      const subject = subjectOf({ id: runId, jobId: own });
      await store.transact(async (tx) => {
        if (!isShared(env))
          tx.emit(subject, { type: 'notice', level: 'info', text: `Environment: your login shell's in ${run.path}.` });
        for (const text of warnings) tx.emit(subject, { type: 'notice', level: 'warning', text });
      });
      return env;
    },
  }),
};
