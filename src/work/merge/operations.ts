import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { answerDecision } from '../../core/decisions/answer.ts';
import { findOpen } from '../../core/decisions/lifecycle.ts';
import { sectionsOf } from '../../lib/patch/sections.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { abridge } from '../../system/git/diff.ts';
import { publishedParts } from '../github/pulls.ts';
import { syncJob } from '../hosts/copies.ts';
import { describeJob } from '../jobs/describe.ts';
import { diffOfJob } from '../jobs/diff.ts';
import { findJob, findTask } from '../jobs/find.ts';
import { jobOperation } from '../jobs/operations.ts';
import { siteOf, sitesOf, type TaskSite } from '../jobs/site.ts';
import { describeState } from '../jobs/states.ts';
import { asTask, checkoutOf, findCheckout, hasLanded, type Task } from '../jobs/types.ts';
import { jobDetails } from '../jobs/view.ts';
import { unlessMoved } from '../jobs/write.ts';
import { baseTip, forkOf } from '../workspaces/base.ts';
import { askToResolve } from '../workspaces/bring-base.ts';
import { giveEnvironment } from '../workspaces/environment.ts';
import { inMergeQueue } from './queue.ts';
import { mergeDecision, mergeDecisionOf, recheckIfChanged, takeInEdits } from './review.ts';

export const mergeOperations = {
  'jobs.merge': defineOperation({
    summary: "Approve a job's merge decision. The job then goes on to done, or back to review",
    input: z.strictObject({
      id: inputs.id,
      env: inputs.env,
      asPullRequest: z.boolean().default(false),
      isDraft: z.boolean().default(false).describe('Opens the pull request as a draft'),
      message: z
        .string()
        .max(1_000_000)
        .optional()
        .describe("The commit message, or a pull request's title, an empty line and its description"),
      decisionId: inputs.id.optional().describe('Refuses if another merge decision has replaced this one'),
    }),
    output: jobDetails,
    async handle(context, { id, env, asPullRequest, isDraft, message, decisionId }, person) {
      const { store, environments } = context;
      const { id: jobId, projectId } = await findTask(store.db, id);
      const [decision] = await findOpen(store.db, mergeDecisionOf(jobId));
      if (!environments.given(jobId)) await giveEnvironment(context, { id: jobId, projectId }, env);
      if (asPullRequest && decision?.card.options.every((option) => option.id !== 'pr'))
        throw new Refusal(
          'conflict',
          `A pull request needs gh, and a remote named origin. Once both are there, run: muxcrew cancel ${jobId} && muxcrew retry ${jobId}`,
        );
      if (!decision && message !== undefined)
        throw new Refusal(
          'conflict',
          `Job ${jobId} has no open merge decision, so its text cannot be changed. See: muxcrew show ${jobId}`,
        );
      if (decision && decisionId && decision.id !== decisionId)
        throw new Refusal(
          'conflict',
          `Job ${jobId} has changed since decision ${decisionId}. See: muxcrew show ${jobId}`,
        );
      if (decision && (isDraft || message !== undefined) && decision.card.editable === null)
        throw new Refusal(
          'conflict',
          `Job ${jobId} has no text to change here. If its pull request is open, edit that on GitHub.`,
        );
      const choice = asPullRequest ? { options: [isDraft ? 'draft' : 'pr'] } : { role: 'approve' as const };
      if (decision) await answerDecision(context, mergeDecision, decision, { ...choice, edited: message }, person);
      else requireApproved(await findTask(store.db, jobId));
      return describeJob(context, jobId);
    },
  }),

  'jobs.mergeSeveral': defineOperation({
    summary:
      'Approve the merge decisions of several jobs at once, so that they are checked together and land in this order',
    input: z.strictObject({ ids: z.array(inputs.id).min(1).max(200), env: inputs.env }),
    output: z.array(z.object({ id: z.string(), refusal: z.string().nullable().describe('Why it was not approved') })),
    async handle(context, { ids, env }, person) {
      const { db } = context.store;
      const jobs = new Map((await Promise.all(ids.map((id) => findTask(db, id)))).map((job) => [job.id, job]));
      async function approve(job: Task): Promise<void> {
        const [decision] = await findOpen(db, mergeDecisionOf(job.id));
        if (!decision) return requireApproved(await findTask(db, job.id));
        if (!context.environments.given(job.id)) await giveEnvironment(context, job, env);
        await answerDecision(context, mergeDecision, decision, { role: 'approve' }, person);
      }
      const refusals = new Map<string, string>();
      for (const projectId of new Set([...jobs.values()].map((job) => job.projectId)))
        await inMergeQueue(context, projectId, async () => {
          for (const job of [...jobs.values()].filter((one) => one.projectId === projectId))
            await approve(job).catch((error) => refusals.set(job.id, messageOf(error)));
        });
      return [...jobs.keys()].map((id) => ({ id, refusal: refusals.get(id) ?? null }));
    },
  }),

  'jobs.resolve': jobOperation(
    'Bring the base into the worktree of a job in review, and have its agent resolve the conflicts',
    z.strictObject({ id: inputs.id, env: inputs.env }),
    async (context, found, { env }) => {
      const job = asTask(found);
      if (job.state !== 'review')
        throw new Refusal(
          'conflict',
          `Job ${job.id} ${describeState(job.state)}. The base is brought in once it is in review.`,
        );
      await giveEnvironment(context, job, env);
      const site = await siteOf(context, job);
      const hasAll = async (one: TaskSite) =>
        (await baseTip(one)) === (await forkOf(one, one.job.commit ?? checkoutOf(one.job).branch));
      if (
        job.statusKind !== 'pull-conflict' &&
        (await Promise.all((await sitesOf(context, site)).map(hasAll))).every(Boolean)
      )
        throw new Refusal(
          'conflict',
          `Job ${job.id} has all of ${checkoutOf(job).base} already. A conflict with another job can be resolved once that has landed.`,
        );
      const change = await recheckIfChanged(context, site);
      if (change || !(await unlessMoved(context, job, askToResolve)))
        throw new Refusal('conflict', `${change ?? 'The job has moved'}. Try again once it is back in review.`);
    },
  ),

  'jobs.diff': defineOperation({
    summary: 'Show what a job changes',
    input: z.strictObject({
      id: inputs.id,
      sinceReview: z.boolean().default(false).describe('Only what has changed since the review before this one'),
      sinceStart: z.boolean().default(false).describe('Without the earlier work that the job began with'),
      section: z
        .string()
        .max(10_000)
        .optional()
        .describe('Only the file whose part of the patch begins with these lines'),
      longest: z.int().min(0).optional().describe('Files that would make the patch longer keep only their headers'),
      takesEdits: z
        .boolean()
        .default(true)
        .describe('What the person has edited in the worktree joins its review first'),
      withPatch: z.boolean().default(true).describe('Without it, only the files are listed'),
      sparesFirst: z.boolean().default(false).describe('The first file is whole, and does not count toward longest'),
    }),
    output: z.object({
      files: z.array(
        z.object({
          path: z.string(),
          added: z.int().nullable(),
          removed: z.int().nullable(),
          repository: z.string().optional().describe('Only for a job over several'),
        }),
      ),
      patch: z.string(),
      hostFault: z.string().optional().describe('Set while its host cannot be reached, so that this may be old'),
    }),
    async handle(context, { id, section, longest, sparesFirst, sinceReview, sinceStart, takesEdits, withPatch }) {
      if (takesEdits && !section) await takeInEdits(context, id);
      const since = sinceReview ? 'review' : sinceStart ? 'start' : undefined;
      const job = await findJob(context.store.db, id);
      if (!section && ['running', 'waiting', 'failed', 'cancelled'].includes(job.state)) await syncJob(context, job);
      const { files, patch } = await diffOfJob(context, job, { since, withPatch });
      if (section) return { files: [], patch: sectionsOf(patch).find((one) => one.startsWith(`${section}\n`)) ?? '' };
      const hostFault = context.hosts.added.size > 0 && (await describeJob(context, job.id)).hostFault;
      const shown = longest === undefined ? patch : abridge(patch, longest, sparesFirst);
      return { files, patch: shown, ...(hostFault && { hostFault }) };
    },
  }),
};

/** Asking twice is no fault: a script that lost its connection cannot know whether it was heard. */
function requireApproved(job: Task): void {
  const { id, state, reason } = job;
  const urls = publishedParts(job).map(({ pull }) => pull.url);
  if (state === 'merging' || hasLanded(job)) return;
  if (state === 'review' && urls.length > 0)
    throw new Refusal('conflict', `Job ${id} has a pull request. It lands when that is merged: ${urls.join(' and ')}`);
  if (!findCheckout(job)) throw new Refusal('conflict', `Job ${id} edits in place, so there is nothing to merge.`);
  if (state === 'done') throw new Refusal('conflict', `Job ${id} has nothing to merge: ${reason}`);
  const next = ['backlog', 'waiting', 'failed', 'cancelled'].includes(state)
    ? `muxcrew show ${id}`
    : `muxcrew wait ${id} --until review`;
  throw new Refusal(
    'conflict',
    `Job ${id} ${describeState(state)}, and only a job in review can be merged. See: ${next}`,
  );
}
