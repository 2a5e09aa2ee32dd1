import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { describeJob } from '../jobs/describe.ts';
import { findJob, findTask } from '../jobs/find.ts';
import { jobOperation } from '../jobs/operations.ts';
import { asAgentJob, hasCrew } from '../jobs/types.ts';
import { jobDetails } from '../jobs/view.ts';
import { giveEnvironment } from '../workspaces/environment.ts';
import type { RewindContext } from './crews.ts';
import { restoreJob } from './restore.ts';
import { revertJob } from './revert.ts';
import { checkpointsOf, rewindJob } from './rewind.ts';
import { makerOf } from './steps.ts';

const oneJob = z.strictObject({ id: inputs.id, env: inputs.env });

export const historyOperations = {
  'jobs.checkpoints': defineOperation({
    summary: "List the states that a job's files have been in, oldest first",
    input: z.strictObject({ id: inputs.id }),
    output: z.array(
      z.object({
        number: z.int(),
        label: z.string(),
        commit: z.string(),
        at: z.iso.datetime(),
        step: z.string().nullable().describe("The workflow's step whose change led to it"),
        member: z.string().nullable().describe("The team's member whose change led to it"),
      }),
    ),
    async handle(context, { id }) {
      const job = await findJob(context.store.db, id);
      return (await checkpointsOf(context, job)).map((one) => {
        const { number, label, commit, at } = one;
        return { number, label, commit, at, ...(hasCrew(job) ? makerOf(one) : { step: null, member: null }) };
      });
    },
  }),

  'jobs.rewind': defineOperation({
    summary: "Stop a job's agent, and put its files back, with a workflow's steps or a team's turns",
    input: oneJob.extend({
      to: z.int().min(1).optional().describe('A checkpoint. With none, its last change is undone'),
    }),
    output: jobDetails.extend({
      rewound: z.object({
        from: z.int().describe('The checkpoint that takes this back'),
        to: z.int(),
        paths: z.array(z.string()),
        toDo: z.array(z.string()).describe("A workflow's steps, or a team's members, that have work left"),
        warning: z
          .string()
          .optional()
          .describe('If changes by others went back too, or steps or landed work could not'),
      }),
    }),
    async handle(context: RewindContext, { id, to, env }) {
      const job = await findJob(context.store.db, id);
      await giveEnvironment(context, job, env);
      const rewound = await rewindJob(context, job, to);
      return { ...(await describeJob(context, job.id)), rewound };
    },
  }),

  'jobs.restore': jobOperation('Bring a discarded job back', oneJob, async (context, job, { env }) => {
    await giveEnvironment(context, job, env);
    return restoreJob(context, asAgentJob(job));
  }),

  'jobs.revert': defineOperation({
    summary: 'File a job that takes a landed one back. It is checked, and then waits in review',
    input: oneJob,
    output: jobDetails,
    handle: async (context, { id, env }) =>
      describeJob(context, await revertJob(context, await findTask(context.store.db, id), env)),
  }),
};
