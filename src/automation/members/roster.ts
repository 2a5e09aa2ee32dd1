import type { AgentContext } from '../../core/agent-context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { enqueueRun } from '../../core/runs/queue.ts';
import { readAgents, requireAgent } from '../../knowledge/agents/agents.ts';
import { findIn } from '../../knowledge/agents/library.ts';
import { newId } from '../../lib/ids.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Environment } from '../../system/process/environment.ts';
import { agentsOwnModel, chooseAgent, requireModelOrTier, type Wishes } from '../../work/conversations/agent-choice.ts';
import { startWork } from '../../work/conversations/start-work.ts';
import type { MemberSpec } from '../../work/jobs/crew.ts';
import { ACTIVE_STATES } from '../../work/jobs/states.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { insertAgentJob, moveJob, type NewAgentJob, runOf } from '../../work/jobs/write.ts';
import { stepOf } from './steps.ts';

export const isActive = ({ state }: AgentJob) => ACTIVE_STATES.includes(state);
export const hasStopped = ({ state }: AgentJob) => state === 'failed' || state === 'cancelled';
export const howItStopped = ({ state }: AgentJob) => (state === 'failed' ? 'failed' : 'was stopped');

/** What is needed to choose the engine and model of each member of a job. */
export interface MemberContext {
  context: AgentContext;
  project: Project;
  env: Environment;
  /** What applies to one that names nothing. */
  usual: Omit<Wishes, 'plans'>;
}

export type Wanted = Pick<MemberSpec, 'name' | 'role' | 'mode'> &
  Pick<Wishes, 'engine' | 'model' | 'tier'> & { agent?: string; isReadOnly?: boolean };

/** Whatever one member could not do is refused before any of them has cost anything. */
export async function resolveMember(
  { context, project, env, usual }: MemberContext,
  wanted: Wanted,
  what: string,
): Promise<MemberSpec> {
  const { name, mode, isReadOnly = false } = wanted;
  try {
    requireModelOrTier(wanted);
    const agent = wanted.agent === undefined ? undefined : await requireAgent(context, project.path, wanted.agent);
    const engine = wanted.engine ?? agent?.engine ?? usual.engine;
    const own = wanted.model || wanted.tier ? wanted : (await agentsOwnModel(context, agent, engine, env)).choice;
    // A model belongs to its engine.
    const { model, tier } = own || { tier: usual.tier, model: engine === usual.engine ? usual.model : undefined };
    const chosen = await chooseAgent(context, { ...usual, engine, model, tier, plans: isReadOnly }, env);
    if (chosen.fault) throw new Refusal('unavailable', chosen.fault);
    return {
      name,
      role: wanted.role ?? agent?.role,
      agent: agent?.name ?? null,
      engine: chosen.engine.id,
      model: chosen.model,
      tier: chosen.tier,
      mode,
    };
  } catch (error) {
    throw error instanceof Refusal ? new Refusal(error.code, `${what}: ${messageOf(error)}`) : error;
  }
}

/** A member is the agent of its name, if there is one. */
export async function agentNamed({ context, project }: MemberContext, name: string): Promise<string | undefined> {
  const known = await readAgents(context, project.path);
  return findIn(known, name) || known.faults.some((fault) => fault.name === name) ? name : undefined;
}

/** A member is a thread of its job that may write. It has no run yet. */
export async function insertMember(
  tx: Tx,
  job: AgentJob,
  cast: MemberSpec,
  more: Partial<NewAgentJob> = {},
): Promise<AgentJob> {
  const { name, agent, engine, model, tier, mode } = cast;
  const { projectId, origin, priority, isUnattended, askSeconds, skills } = job;
  const id = more.id ?? newId();
  return insertAgentJob(tx, {
    id,
    projectId,
    origin,
    priority,
    isUnattended,
    askSeconds,
    skills,
    agent,
    engine,
    model,
    tier,
    kind: 'member',
    parentId: job.id,
    seat: name,
    title: `${name}: ${job.title}`,
    brief: '',

    position: job.position ?? String(job.number),
    mode: mode ?? job.mode,
    overrides: { mode },
    // Its job has asked for trust already.
    survey: { ...job.survey, needsTrust: null },
    attachments: [],
    unsaid: [],
    ...more,
  });
}

/** Starts a member, or takes it up where it stopped. */
export async function restart(tx: Tx, job: AgentJob, own: AgentJob): Promise<void> {
  if (stepOf(job, own)?.run === undefined) return void (await startWork(tx, own));
  await moveJob(tx, own, 'queued', { runId: await enqueueRun(tx, { ...runOf(own), purpose: 'command', input: {} }) });
}
