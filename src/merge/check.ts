import { and, eq } from 'drizzle-orm';
import type { Context } from '../context.ts';
import type { Db, Tx } from '../db/store.ts';
import { digestOf } from '../digest.ts';
import { assign } from '../jobs/assign.ts';
import { getJob, moveJob, runOf, updateJob } from '../jobs/rows.ts';
import { type Site, siteOf } from '../jobs/site.ts';
import type { Job } from '../jobs/tables.ts';
import type { Exit, ShellTask } from '../runs/protocol.ts';
import type { Purpose } from '../runs/purpose.ts';
import { enqueueRun } from '../runs/queue.ts';
import { passes } from './tables.ts';

export interface CheckInput {
  cwd: string;
  /** The project's check, or only its set-up. */
  task: ShellTask;
  /** What is being checked; null for a folder that is edited in place. */
  tree: string | null;
}

export type Failure = Exclude<Exit, { outcome: 'succeeded' }>;

export function checkTask({ settings }: Site): ShellTask | undefined {
  if (!settings.check?.trim()) return undefined;
  return { kind: 'shell', name: 'check', command: settings.check, timeoutMs: settings.check_timeout_seconds * 1000 };
}

/** The worktrees in which a tree has passed this check. */
export async function wherePassed(db: Db, projectId: string, tree: string, { command }: ShellTask): Promise<string[]> {
  const which = and(
    eq(passes.projectId, projectId),
    eq(passes.tree, tree),
    eq(passes.commandDigest, digestOf(command)),
  );
  return (await db.select().from(passes).where(which)).map(({ folder }) => folder);
}

export async function queueCheck(tx: Tx, job: Job, purpose: string, input: CheckInput): Promise<void> {
  const runId = await enqueueRun(tx, { ...runOf(job), purpose, input });
  await moveJob(tx, job, job.state, { runId, reason: `running the ${input.task.name}: ${input.task.command}` });
}

/** The check itself said no. A failed set-up or a closed window says nothing about the work. */
export function isRed(exit: Exit): exit is Exit & { outcome: 'failed' } {
  return exit.outcome === 'failed' && (exit.cause === 'exit' || exit.cause === 'timeout');
}

/** A purpose that runs a check. After a pass, the stage that queued it simply looks again. */
export function checkPurpose(
  onFailure: (tx: Tx, job: Job, exit: Failure, input: CheckInput) => Promise<unknown>,
): Purpose {
  return {
    async prepare(context: Context, run) {
      const { cwd, task } = run.input as CheckInput;
      return assign(await siteOf(context, await getJob(context.store.db, run.jobId)), cwd, task);
    },

    async onEnd(tx, run, exit) {
      const input = run.input as CheckInput;
      const { tree, task, cwd: folder } = input;
      const found = await getJob(tx.db, run.jobId);
      if (found.runId !== run.id) return;
      const job = await updateJob(tx, found, { runId: null });
      if (exit.outcome !== 'succeeded') return void (await onFailure(tx, job, exit, input));
      if (task.stamp) return;
      if (tree)
        await tx.db
          .insert(passes)
          .values({ projectId: job.projectId, tree, folder, commandDigest: digestOf(task.command) })
          .onConflictDoNothing();
      await updateJob(tx, job, { check: { command: task.command, passed: true, summary: 'passed' } });
    },
  };
}
