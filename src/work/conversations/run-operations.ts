import { eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation } from '../../core/api/operation.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { projects } from '../../core/projects/tables.ts';
import { subjectOf } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { isShared } from '../../system/environments/plain.ts';
import { environmentForHostsCode } from '../workspaces/hosts-code.ts';
import { workspaces } from '../workspaces/tables.ts';

export const runOperations = {
  'runs.environment': defineOperation({
    summary: "Fetch the environment for the caller's own run",
    caller: 'run',
    input: z.strictObject({}),
    output: z.record(z.string(), z.string()),
    async handle({ environments, store }, _input, { runId, jobId: own }) {
      const [run] = await store.db
        .select({ ownerId: runs.ownerId, path: projects.path, host: workspaces.host })
        .from(runs)
        .innerJoin(projects, eq(projects.id, runs.projectId))
        .leftJoin(workspaces, eq(workspaces.id, runs.jobId))
        .where(eq(runs.id, runId));
      const given = environments.given(run?.ownerId ?? own);
      if (run?.host && run.host !== THIS_MACHINE)
        return environmentForHostsCode(given ?? (await environments.login(run.path)).env);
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
