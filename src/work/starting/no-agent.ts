// An adopted job has had no agent run, so what a first run would settle is settled here.
import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { errorCode } from '../../lib/refusal.ts';
import type { AgentChoice } from '../conversations/agent-choice.ts';
import { enginesOf } from '../conversations/engine-choice.ts';
import { type AgentJob, findCheckout, type Task } from '../jobs/types.ts';
import { moveJob, unlessMoved } from '../jobs/write.ts';
import { AWAITING_TRUST, askForTrust } from '../tasks/trust.ts';

export const isOnlyAdopted = (job: AgentJob) => findCheckout(job)?.beginning?.isAdopted === true && !job.sessionId;

/** With no CLI installed, the job gets the usual one. A message to it then says how to install that. */
export async function orAbsentAgent(context: AgentContext, error: unknown): Promise<AgentChoice> {
  const engine = errorCode(error) === 'unavailable' && (await enginesOf(context)).find((one) => one.isCandidate);
  if (!engine) throw error;
  return { engine, model: null, tier: null, fault: null, warning: null };
}

/** The repository's check may need trust, and without an answer another would run in its place. */
export async function waitsForTrust(context: Context, job: Task): Promise<boolean> {
  if (!isOnlyAdopted(job)) return false;
  const mayGoOn = await unlessMoved(context, job, async (tx, now) => {
    const withoutAgent = { ...now, survey: { ...now.survey, mcp: { servers: {}, faults: [] }, clis: undefined } };
    if (!(await askForTrust(tx, withoutAgent))) return true;
    await moveJob(tx, now, 'waiting', { status: AWAITING_TRUST });
    return false;
  });
  return !mayGoOn;
}
