import { eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { describeJob } from '../../work/jobs/describe.ts';
import { findJob, selectThreads } from '../../work/jobs/find.ts';
import { jobs } from '../../work/jobs/tables.ts';
import { asAgentJob } from '../../work/jobs/types.ts';
import { jobDetails } from '../../work/jobs/view.ts';
import { giveEnvironment } from '../../work/workspaces/environment.ts';
import { answerMentions, commenterOn } from './mentions.ts';
import { postComment } from './post.ts';

const LONGEST_COMMENT = 50_000;

export const commentOperations = {
  'jobs.comment': defineOperation({
    summary: 'Comment on a job. Each agent that is mentioned with @name reads its code and replies',
    input: z.strictObject({
      id: inputs.id,
      text: z
        .string()
        .trim()
        .min(1, 'The comment is empty.')
        .max(LONGEST_COMMENT, `A comment is limited to ${LONGEST_COMMENT} characters. Shorten it.`),
      env: inputs.env,
    }),
    output: jobDetails.extend({
      answering: z.array(z.object({ id: z.string(), agent: z.string() })).describe('The threads that it started'),
    }),
    async handle(context, { id: prefix, text, env }, person) {
      const { store } = context;
      const { id, projectId } = asAgentJob(await findJob(store.db, prefix));
      const threads = () => selectThreads(store.db, eq(jobs.parentId, id));
      const earlier = new Set((await threads()).map((thread) => thread.id));
      await store.transact((tx) => postComment(tx, { jobId: id, author: person.name, by: 'person', text }));
      await giveEnvironment(context, { id: commenterOn(id), projectId }, env);
      await answerMentions(context, id);
      const answering = (await threads()).filter((thread) => !earlier.has(thread.id) && thread.state !== 'failed');
      return {
        ...(await describeJob(context, id)),
        answering: answering.map((thread) => ({ id: thread.id, agent: thread.agent ?? '' })),
      };
    },
  }),
};
