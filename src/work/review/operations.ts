import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { plural } from '../../lib/text/quantities.ts';
import { startsWith, theOnly } from '../../system/db/by-prefix.ts';
import type { Tx } from '../../system/db/store.ts';
import { requireResumable } from '../conversations/resume.ts';
import { postReview } from '../github/post-review.ts';
import { describeJob } from '../jobs/describe.ts';
import { rangeOfJob } from '../jobs/diff.ts';
import { findJob, findTask } from '../jobs/find.ts';
import { locatePath } from '../jobs/parts.ts';
import { siteOf } from '../jobs/site.ts';
import { lineComments } from '../jobs/tables.ts';
import type { AgentJob } from '../jobs/types.ts';
import { jobDetails } from '../jobs/view.ts';
import { noteOnJob } from '../jobs/write.ts';
import { giveEnvironment } from '../workspaces/environment.ts';
import { LONGEST_CODE, LONGEST_COMMENT, linesOf, MOST_COMMENTS } from './lines.ts';
import { reviewOf, sendReview } from './send.ts';

const words = z.string().trim().max(LONGEST_COMMENT, 'A comment is limited to 10,000 characters. Shorten it.');
const place = z.strictObject({
  path: z
    .string()
    .regex(/^[^\0]{1,4096}$/)
    .describe("From the top of the repository, or as `../NAME/…` in another of the job's"),
  line: z.int().min(1, 'Lines count from 1.').max(100_000_000),
  isOld: z.boolean().default(false).describe('The line is one that the job removes'),
});
const review = z.array(
  z.object({ id: z.string(), ...place.shape, isOld: z.boolean(), code: z.string(), text: z.string() }),
);

/** With `code`, a comment stays with the text that the person saw, although the file has changed since. */
async function findLine(context: Context, job: AgentJob, seen: z.output<typeof place> & { code?: string }) {
  const { path, line, isOld, code } = seen;
  const { part, path: inside } = locatePath(job, path);
  const site = await siteOf(context, part);
  const side = (await rangeOfJob(site))?.[isOld ? 0 : 1];
  const found = await linesOf(site.repo, side, inside);
  const lines = found ?? [];
  if (code !== undefined) {
    const alike = lines.flatMap((text, index) => (text === code ? index + 1 : []));
    return { line: (alike.length === 1 && alike[0]) || line, code };
  }
  if (!found)
    throw new Refusal(
      'missing',
      `Job ${job.id} ${isOld ? 'began with' : 'has'} no file ${path}. See: muxcrew diff ${job.id} --stat`,
    );
  if (line > lines.length) throw new Refusal('invalid', `${path} has only ${plural(lines.length, 'line')}.`);
  return { line, code: lines[line - 1] ?? '' };
}

export const reviewOperations = {
  'review.list': defineOperation({
    summary: "List the comments on a job's diff that have not been sent",
    input: z.strictObject({ id: inputs.id }),
    output: review,
    handle: async ({ store: { db } }, { id }) => reviewOf(db, (await findJob(db, id)).id),
  }),

  'review.add': defineOperation({
    summary: "Comment on a line of a job's diff. Its agent hears nothing until the review is sent",
    input: place.extend({
      id: inputs.id,
      text: words.min(1, 'The comment is empty.'),
      code: z
        .string()
        .max(2 * LONGEST_CODE)
        .optional()
        .describe('The text of the line when it was seen, trimmed'),
    }),
    output: review,
    async handle(context, { id, text, ...where }) {
      const job = await findJob(context.store.db, id);
      requireResumable(job);
      const found = await findLine(context, job, where);
      return context.store.transact(async (tx) => {
        if ((await reviewOf(tx.db, job.id)).length >= MOST_COMMENTS)
          throw new Refusal('invalid', `A review is limited to ${MOST_COMMENTS} comments. Send it first.`);
        await tx.db.insert(lineComments).values({ id: newId(), jobId: job.id, ...where, ...found, text });
        tx.emit({ jobId: job.id }, { type: 'review.changed' });
        return reviewOf(tx.db, job.id);
      });
    },
  }),

  'review.edit': defineOperation({
    summary: 'Change the text of a comment that has not been sent',
    input: z.strictObject({ id: inputs.id, comment: inputs.id, text: words.min(1, 'The comment is empty.') }),
    output: review,
    handle: ({ store }, { id, comment, text }) =>
      store.transact(async (tx) => {
        const { id: jobId } = await findJob(tx.db, id);
        const which = and(eq(lineComments.jobId, jobId), startsWith(lineComments.id, comment));
        const changed = await tx.db.update(lineComments).set({ text }).where(which).returning();
        theOnly(changed, 'comment', comment, `muxcrew review ls ${jobId}`);
        tx.emit({ jobId }, { type: 'review.changed' });
        return reviewOf(tx.db, jobId);
      }),
  }),

  'review.post': defineOperation({
    summary: 'Post all of them as one review, on the pull request that the job continues',
    input: z.strictObject({
      id: inputs.id,
      text: words.optional().describe('On the change as a whole'),
      shown: z.array(inputs.id).max(MOST_COMMENTS).optional().describe('Refuses if there is a comment beside these'),
      env: inputs.env,
    }),
    output: jobDetails,
    async handle(context, { id, text: summary, shown, env }) {
      const job = await findTask(context.store.db, id);
      if (!context.environments.given(job.id)) await giveEnvironment(context, job, env);
      await postReview(context, job.id, { summary, shown });
      return describeJob(context, job.id);
    },
  }),

  'review.remove': defineOperation({
    summary: 'Drop a comment that has not been sent',
    input: z.strictObject({ id: inputs.id, comment: inputs.id }),
    output: review,
    handle: ({ store }, { id, comment }) =>
      store.transact(async (tx) => {
        const { id: jobId } = await findJob(tx.db, id);
        const which = and(eq(lineComments.jobId, jobId), startsWith(lineComments.id, comment));
        const removed = await tx.db.delete(lineComments).where(which).returning();
        theOnly(removed, 'comment', comment, `muxcrew review ls ${jobId}`);
        tx.emit({ jobId }, { type: 'review.changed' });
        return reviewOf(tx.db, jobId);
      }),
  }),

  'review.send': defineOperation({
    summary: "Give all of them to the job's agent as one message, in the same conversation",
    input: z.strictObject({
      id: inputs.id,
      text: words.optional().describe('On the change as a whole'),
      env: inputs.env,
    }),
    output: jobDetails,
    async handle(context, { id, text: summary, env }, person) {
      const job = await findJob(context.store.db, id);
      const onSent = async (tx: Tx, count: number) =>
        noteOnJob(tx, job.id, `${person.name} sent a review of ${plural(count, 'comment')}.`);
      await sendReview(context, job, { summary, env, onSent });
      return describeJob(context, job.id);
    },
  }),
};
