import { and } from 'drizzle-orm';
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { attachInput } from '../../knowledge/attachments/files.ts';
import type { Tx } from '../../system/db/store.ts';
import { SESSION } from '../../system/tmux/view-window.ts';
import { COLUMNS } from '../board/columns.ts';
import { jobFilter, jobsMatching } from '../board/filter.ts';
import { jobsAround, listJobs } from '../board/list.ts';
import { moveToColumn } from '../board/move.ts';
import { PLACES } from '../board/priorities.ts';
import { reorderJob } from '../board/reorder.ts';
import { retryJob, sayToJob } from '../conversations/resume.ts';
import { takeOverJob } from '../conversations/takeover.ts';
import { liveWindowOf } from '../conversations/tmux-updates.ts';
import { terminalCommand } from '../hosts/terminal.ts';
import { giveUpLanding } from '../merge/move-bases.ts';
import { message } from '../tasks/create.ts';
import { editJob, formerValues, jobChanges } from '../tasks/edit.ts';
import { runChanges } from '../tasks/field-schemas.ts';
import { pathsLeftBehind } from '../tasks/uncommitted.ts';
import { describeJob } from './describe.ts';
import { findJob, isCard } from './find.ts';
import { siteOf } from './site.ts';
import { cancelJob, discardJob, interruptJob } from './stop.ts';
import { asAgentJob, type Job } from './types.ts';
import { jobDetails, jobView } from './view.ts';

const oneJob = z.strictObject({ id: inputs.id });

/** An operation that changes one job, and answers with the job as it is then. */
export function jobOperation<Input extends z.ZodType<{ id: string }>>(
  summary: string,
  input: Input,
  act: (context: AgentContext, job: Job, input: z.output<Input>) => Promise<unknown>,
) {
  return defineOperation({
    summary,
    input,
    output: jobDetails,
    async handle(context, given) {
      const job = await findJob(context.store.db, given.id);
      await act(context, job, given);
      return describeJob(context, job.id);
    },
  });
}

const inOneStep = (change: (tx: Tx, job: Job) => Promise<void>) => (context: AgentContext, job: Job) =>
  context.store.transact(async (tx) => change(tx, await findJob(tx.db, job.id)));

const stopping = (stop: (tx: Tx, job: Job) => Promise<void>) => (context: AgentContext, job: Job) =>
  giveUpLanding(context, job).then(() => inOneStep(stop)(context, job));

export const jobOperations = {
  'jobs.list': defineOperation({
    summary: 'List jobs, oldest first',
    input: z.strictObject({
      folder: inputs.folder.optional(),
      endedLimit: z.int().min(0).optional(),
      ...jobFilter.shape,
    }),
    output: z.array(jobView),
    handle: async (context, { folder, endedLimit, ...filter }) =>
      listJobs(context.store.db, and(isCard, await jobsAround(context, folder), jobsMatching(filter)), endedLimit),
  }),

  'jobs.get': jobOperation('Read a job', oneJob, async () => {}),
  'jobs.uncommitted': defineOperation({
    summary: "List what is uncommitted where a job's base is checked out, and so is not in the job",
    input: oneJob,
    output: z.array(z.string()),
    handle: async (context, { id }) =>
      pathsLeftBehind(await siteOf(context, asAgentJob(await findJob(context.store.db, id)))),
  }),

  'jobs.say': jobOperation(
    "Give a job's agent a message",
    oneJob.extend({
      text: message('message', 'Say what the agent should do next.'),
      attach: attachInput,
      env: inputs.env,
    }),
    sayToJob,
  ),
  'jobs.retry': jobOperation(
    'Start a job that is in the backlog, failed or cancelled, or move a job to another engine or host',
    oneJob.extend({ env: inputs.env, ...runChanges }),
    (context, job, { id: _id, env, ...changes }) => retryJob(context, job, env, changes),
  ),

  'jobs.edit': jobOperation(
    "Change a job's title, brief, budget, priority or agent",
    oneJob.extend({ env: inputs.env, ...jobChanges.shape, was: formerValues.optional() }),
    (context, job, { id: _id, env, was, ...changes }) => editJob(context, asAgentJob(job), changes, env, was),
  ),

  'jobs.reorder': jobOperation(
    'Give a job another place in the queue and on the board',
    oneJob.extend({
      place: z.enum(PLACES),
      other: inputs.id.optional().describe('The job that it goes before or after'),
    }),
    (context, { id }, { place, other }) => context.store.transact((tx) => reorderJob(tx, id, place, other)),
  ),
  'jobs.move': jobOperation(
    'Put a job in a column of the board. Moving it into progress starts it',
    oneJob.extend({
      column: z.enum(COLUMNS),
      place: z.enum(PLACES).optional(),
      other: inputs.id.optional(),
      env: inputs.env,
    }),
    moveToColumn,
  ),
  'jobs.takeover': jobOperation(
    "Open the CLI's own interface on a job's conversation",
    oneJob.extend({ env: inputs.env }),
    (context, job, { env }) => takeOverJob(context, asAgentJob(job), env),
  ),
  'jobs.interrupt': jobOperation(
    "End the agent's turn, and have it wait for a message",
    oneJob,
    inOneStep(interruptJob),
  ),
  'jobs.cancel': jobOperation('Stop a job and keep its work', oneJob, stopping(cancelJob)),
  'jobs.discard': jobOperation('Stop a job, and remove its worktree and branch', oneJob, stopping(discardJob)),

  'jobs.window': defineOperation({
    summary: "Find a job's tmux window; null if it has none right now",
    input: oneJob,
    output: z
      .object({ socket: z.string(), session: z.string(), windowId: z.string(), command: terminalCommand.optional() })
      .nullable(),
    async handle(context, { id }) {
      const job = await findJob(context.store.db, id);
      const window = await liveWindowOf(context, job.id);
      return window ? { ...window, session: SESSION } : null;
    },
  }),
};
