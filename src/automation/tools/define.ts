import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { type Callers, defineOperation, inputs } from '../../core/api/operation.ts';
import { getProject } from '../../core/projects/find.ts';
import { GENERAL, projectOrGeneral } from '../../core/projects/general.ts';
import type { Project } from '../../core/projects/tables.ts';
import { namesTool, OWN_SERVER } from '../../engines/policy/tool-list.ts';
import { type Agent, requireAgent } from '../../knowledge/agents/agents.ts';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import type { SearchContext } from '../../knowledge/search/indexer.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Environment } from '../../system/process/environment.ts';
import { findJob, getAgentJob } from '../../work/jobs/find.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { updateJob } from '../../work/jobs/write.ts';

/** Who calls a tool. */
export interface Actor {
  /** Undefined for an agent in the person's own CLI. */
  thread: AgentJob | undefined;
  agent?: Agent;
  project: Project;
  env: Environment | undefined;
  callId: string;
}

/** What the MCP server adds to every call. A model is never shown it, and a run's own place and environment outrank it. */
export const envelope = z.strictObject({ callId: inputs.id, folder: inputs.folder.optional(), env: inputs.env });

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  summary: string;
  input: Input;
  /** It changes the board, so an agent that has a list of tools needs it on that. */
  acts?: boolean;
  /** Without it, the tool is offered to all. */
  isOffered?(thread: AgentJob | undefined): boolean;
  handle(context: SearchContext, input: z.output<Input>, actor: Actor): Promise<string>;
}

export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool {
  return tool as Tool;
}

export async function actorOf(
  context: AgentContext,
  caller: Callers['either'],
  { callId, folder, env }: z.output<typeof envelope>,
): Promise<Actor> {
  const { store, environments } = context;
  if (caller.kind === 'person')
    return { thread: undefined, project: await projectOrGeneral(context, folder), env, callId };
  const thread = await getAgentJob(store.db, caller.jobId);
  const project = await getProject(store.db, thread.projectId);
  const agent = thread.agent ? await requireAgent(context, project.path, thread.agent) : undefined;
  return { thread, agent, project, env: environments.given(thread.id), callId };
}

export function mayCall({ thread, agent }: Actor, name: string, tool: Tool): boolean {
  const isNamed = (entry: string) => namesTool(entry, `mcp__${OWN_SERVER}__${name}`);
  return (
    (!tool.isOffered || tool.isOffered(thread)) &&
    !agent?.deniedTools?.some(isNamed) &&
    (!tool.acts || (agent?.tools?.some(isNamed) ?? true))
  );
}

/** A tool is an operation. Being left out of the list is no guard, so each call is judged again. */
export function toOperation(name: string, tool: Tool) {
  return defineOperation({
    summary: tool.summary,
    caller: 'either',
    input: envelope.extend({ arguments: tool.input }),
    output: z.string(),
    async handle(context: SearchContext, input, caller) {
      const actor = await actorOf(context, caller, input);
      if (mayCall(actor, name, tool)) return tool.handle(context, input.arguments, actor);
      throw new Refusal(
        'forbidden',
        `${name} is not among your tools${actor.thread?.isPlanning ? ' in plan mode' : ''}.`,
      );
    },
  });
}

/** A job on the actor's own board. The general chat sees every board. */
export async function jobFor({ store }: SearchContext, { project }: Actor, id: string): Promise<AgentJob> {
  const job = await findJob(store.db, id);
  if (job.kind === 'job' && (project.id === GENERAL || job.projectId === project.id)) return job;
  throw new Refusal('missing', `There is no job ${id} on this project's board.`);
}

/** Titles, briefs and diffs are other people's and other agents' words. */
export function asReference(kind: string, name: string, data: unknown): string {
  return frame([{ kind, name, text: typeof data === 'string' ? data : JSON.stringify(data) }]);
}

/** To be called before an actor is shown the words of these jobs. */
export async function noteReading(
  { store }: SearchContext,
  { thread }: Actor,
  read: (Pick<AgentJob, 'origin'> & { hasReadOutside?: boolean })[],
): Promise<void> {
  if (
    thread &&
    !thread.hasReadOutside &&
    read.some(({ origin, hasReadOutside }) => origin === 'outside' || hasReadOutside)
  )
    await store.transact((tx) => updateJob(tx, thread, { hasReadOutside: true }));
}

/** A manager reads the board in every pass, and could start no job of its own if that showed it outside text. */
export function titleFor({ thread }: Actor, { origin, title }: Pick<AgentJob, 'origin' | 'title'>): string {
  return thread?.kind === 'manager' && origin === 'outside' ? '(from outside; show_job has its text)' : title;
}
