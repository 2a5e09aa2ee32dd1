import { and, eq, not } from 'drizzle-orm';
import { messageOf } from '../../lib/refusal.ts';
import { attempt, type Tx } from '../../system/db/store.ts';
import { voidDecisions } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';
import type { Exit } from './protocol.ts';
import { purposeOf, type RunHooks } from './purpose.ts';
import { isUnended, subjectOf } from './queue.ts';
import { commands, runs } from './tables.ts';

/** The one way a run ends. Ending it again does nothing. */
export async function endRun(tx: Tx, hooks: RunHooks, runId: string, exit: Exit, unread: string[] = []): Promise<void> {
  const [run] = await tx.db
    .update(runs)
    .set({ state: 'ended', exit, endedAt: new Date() })
    .where(and(eq(runs.id, runId), isUnended))
    .returning();
  if (!run) return;
  await voidDecisions(tx, eq(decisions.runId, runId), 'its run has ended');
  const unapplied = await tx.db
    .select()
    .from(commands)
    .where(and(eq(commands.runId, runId), not(commands.isApplied)))
    .orderBy(commands.id);
  const unsaid = unapplied.flatMap(({ body }) => (body.type === 'say' ? [body.text] : []));
  tx.emit(subjectOf(run), {
    type: 'run.ended',
    purpose: run.purpose,
    outcome: exit.outcome,
    machine: run.machine ?? undefined,
  });
  if (run.ownerId) tx.emit({ jobId: run.ownerId }, { type: 'job.crew' });
  const undelivered = [...unread, ...unsaid];
  const error = await attempt(tx, (inner) => purposeOf(hooks, run).onEnd(inner, run, exit, undelivered));
  if (error)
    await hooks.onFault(tx, run, `muxcrew could not store how its run ended: ${messageOf(error)}`, undelivered);
}
