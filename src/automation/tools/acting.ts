import { z } from 'zod';
import { inputs } from '../../core/api/operation.ts';
import { GENERAL } from '../../core/projects/general.ts';
import { type Project, projects } from '../../core/projects/tables.ts';
import type { SearchContext } from '../../knowledge/search/indexer.ts';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { COLUMNS, columnOf } from '../../work/board/columns.ts';
import { moveToColumn } from '../../work/board/move.ts';
import { PLACES } from '../../work/board/priorities.ts';
import { getAgentJob, getJob } from '../../work/jobs/find.ts';
import type { Origin } from '../../work/jobs/kinds.ts';
import type { Status } from '../../work/jobs/status.ts';
import { cancelJob } from '../../work/jobs/stop.ts';
import type { AgentJob, Job } from '../../work/jobs/types.ts';
import { newJob, titleFrom } from '../../work/tasks/create.ts';
import { fileJob } from '../../work/tasks/create-with-defaults.ts';
import { fieldsForAgents } from '../../work/tasks/field-schemas.ts';
import { askQuestions } from '../threads/questions.ts';
import { act, describeActor } from './action-log.ts';
import { type Actor, asReference, defineTool, jobFor, noteReading, titleFor } from './define.ts';

const mayAct = (thread: AgentJob | undefined) =>
  !thread || (['chat', 'manager'].includes(thread.kind) && !thread.isPlanning);

const option = z.strictObject({ label: z.string().min(1).max(200), description: z.string().max(1000).optional() });
const question = z.strictObject({
  text: z.string().min(1).max(2000),
  options: z.array(option).min(2).max(4),
  multiple: z.boolean().default(false).describe('Whether several options can be chosen'),
});

/** None of them can answer a decision, or choose a mode or a check: those are the limits on an agent. */
export const actingTools = {
  create_job: defineTool({
    summary:
      "File a job for a coding agent. It goes to the backlog unless start is true. That agent knows only the brief and the project's files",
    input: newJob.pick({ brief: true, agent: true }).extend({
      ...fieldsForAgents,
      start: z.boolean().default(false),
      project: z.string().max(4096).optional().describe("The project's folder, needed only where there are several"),
    }),
    acts: true,
    isOffered: mayAct,
    async handle(context, { start, project: path, ...wishes }, actor) {
      const { thread, env } = actor;
      const project = await projectFor(context, actor, path);
      const origin: Origin = thread && !thread.hasReadOutside && thread.origin !== 'outside' ? 'agent' : 'outside';
      const summary = `created${start ? ' and started' : ''} "${wishes.title ?? titleFrom(wishes.brief)}"`;
      const action = { tool: 'create_job', jobId: newId(), summary, starts: start ? origin : undefined };
      const id = await act(context, actor, action, (id) =>
        fileJob(context, project, { ...wishes, backlog: !start, env }, { id, origin }),
      );
      return describeBriefly(await getAgentJob(context.store.db, id));
    },
  }),

  start_job: defineTool({
    summary: 'Start a job from the backlog, or take up one that failed or was cancelled',
    input: z.strictObject({ id: inputs.id }),
    acts: true,
    isOffered: mayAct,
    handle: (context, { id }, actor) => move(context, actor, 'start_job', { id, column: 'progress' }),
  }),

  move_job: defineTool({
    summary: 'Give a job another place or column on the board. Moving it into progress starts it',
    input: z.strictObject({
      id: inputs.id,
      column: z.enum(COLUMNS),
      place: z.enum(PLACES).optional(),
      other: inputs.id.optional().describe('The job that it goes before or after'),
    }),
    acts: true,
    isOffered: mayAct,
    handle: (context, input, actor) => move(context, actor, 'move_job', input),
  }),

  cancel_job: defineTool({
    summary: 'Stop a job. Its work is kept',
    input: z.strictObject({ id: inputs.id }),
    acts: true,
    isOffered: mayAct,
    async handle(context, input, actor) {
      const { id, title } = await jobFor(context, actor, input.id);
      const status: Status = { kind: 'cancelled', by: describeActor(actor) };
      await act(context, actor, { tool: 'cancel_job', jobId: id, summary: `cancelled "${title}"` }, () =>
        context.store.transact(async (tx) => cancelJob(tx, await getJob(tx.db, id), { status })),
      );
      return describeOthersJob(context, actor, id);
    },
  }),

  ask_person: defineTool({
    summary:
      'Ask the person up to four questions on cards, then end your turn. They can always answer in their own words',
    input: z.strictObject({ questions: z.array(question).min(1).max(4) }),
    // A routine's time limit is kept by the runner, which these cards outlive.
    isOffered: (thread) => thread?.kind === 'chat' && !thread.isUnattended && thread.askSeconds === null,
    async handle({ store }, { questions }, { thread, callId }) {
      await store.transact((tx) => askQuestions(tx, thread?.id ?? '', callId, questions));
      return 'The cards are in their inbox. End your turn now: the answers come as their next message.';
    },
  }),
};

async function move(
  context: SearchContext,
  actor: Actor,
  tool: string,
  { id, ...to }: { id: string } & Omit<Parameters<typeof moveToColumn>[2], 'env'>,
): Promise<string> {
  const job = await jobFor(context, actor, id);
  const other = to.other && (await jobFor(context, actor, to.other)).id;
  const isStart = to.column === 'progress' && columnOf(job.state) !== 'progress';
  const summary = isStart
    ? `started "${job.title}"`
    : `moved "${job.title}" ${[to.place, other, 'in', to.column].filter(Boolean).join(' ')}`;
  await act(context, actor, { tool, jobId: job.id, summary, starts: isStart ? job.origin : undefined }, () =>
    moveToColumn(context, job, { ...to, other, env: actor.env }),
  );
  return describeOthersJob(context, actor, job.id);
}

async function projectFor({ store }: SearchContext, { project }: Actor, path: string | undefined): Promise<Project> {
  if (project.id !== GENERAL) return project;
  const known = (await store.db.select().from(projects)).filter(({ id }) => id !== GENERAL);
  const named = known.find((one) => one.path === path);
  if (named) return named;
  throw new Refusal('invalid', `Name the project. There are: ${known.map((one) => one.path).join(', ') || 'none yet'}`);
}

/** For a job that somebody else wrote. */
async function describeOthersJob(context: SearchContext, actor: Actor, jobId: string): Promise<string> {
  const job = await getJob(context.store.db, jobId);
  const title = titleFor(actor, job);
  if (title !== job.title) return describeBriefly({ ...job, title, reason: null });
  await noteReading(context, actor, [job]);
  return describeBriefly(job);
}

function describeBriefly({ id, title, state, reason }: Job): string {
  return asReference('job', id, { id, title, state, reason });
}
