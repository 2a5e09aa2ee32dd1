import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { requireProject } from '../../core/projects/find.ts';
import { describeJob } from '../jobs/describe.ts';
import { findJob } from '../jobs/find.ts';
import { jobDetails } from '../jobs/view.ts';
import { AGENT_FIELDS, message, newJob } from '../tasks/create.ts';
import { forkJob } from './fork.ts';
import { pastConversations } from './past.ts';

const MOST_OFFERED = 20;

export const resumeInput = z
  .string()
  .regex(/^\w[\w.:-]{3,199}$/, "Give a conversation's id, or at least its first four characters.")
  .max(200)
  .optional()
  .describe('A conversation of a plain CLI to continue, from conversations.list');

export const continuingOperations = {
  'conversations.list': defineOperation({
    summary: `List the ${MOST_OFFERED} latest conversations that were begun in a project in the plain CLIs`,
    input: z.strictObject({ folder: inputs.folder, engine: z.string().max(100).optional(), env: inputs.env }),
    output: z.object({
      conversations: z.array(
        z.object({ id: z.string(), engine: z.string(), title: z.string(), folder: z.string(), updatedAt: z.string() }),
      ),
      warnings: z.array(z.string()).describe('One for each CLI that could not list its own'),
    }),
    async handle(context, { folder, engine, env: sent }) {
      const project = await requireProject(context, folder);
      const env = await context.environments.in(project.path, sent);
      const { conversations, warnings } = await pastConversations(context, project, env, { engine });
      return { conversations: conversations.slice(0, MOST_OFFERED), warnings };
    },
  }),

  'jobs.fork': defineOperation({
    summary: "File a second job with a job's files and conversation. With no text, it waits for a message",
    input: newJob.pick({ ...AGENT_FIELDS, title: true, attach: true }).extend({
      id: inputs.id,
      text: message('message', 'Say what the fork should do, or leave it out.').optional(),
    }),
    output: jobDetails,
    handle: async (context, { id, ...wishes }) =>
      describeJob(context, await forkJob(context, await findJob(context.store.db, id), wishes)),
  }),
};
