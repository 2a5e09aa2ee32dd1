import { z } from 'zod';
import { textUpTo } from '../../core/api/bounded.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { treeOf } from '../../system/git/repository.ts';
import { isReady } from '../../system/git/worktree.ts';
import { syncJob } from '../hosts/copies.ts';
import { describeJob } from '../jobs/describe.ts';
import { findJob, findTask } from '../jobs/find.ts';
import { siteOf, sitesOf, type TaskSite } from '../jobs/site.ts';
import { checkoutOf, isTask } from '../jobs/types.ts';
import { jobDetails } from '../jobs/view.ts';
import { takeInEdits } from '../merge/review.ts';
import { forkOf } from '../workspaces/base.ts';
import { giveEnvironment } from '../workspaces/environment.ts';
import { dropFromJob } from './drop.ts';

const MOST_PATHS = 1000;
const LONGEST_HUNK_BYTES = 2_000_000;

/** What the person does to a job's files themselves. */
export const editOperations = {
  'jobs.drop': defineOperation({
    summary: "Take files, or one hunk, out of a job's change. No agent runs, and jobs.rewind takes it back",
    input: z
      .strictObject({
        id: inputs.id,
        paths: z
          .array(z.string().regex(/^[^\0]{1,4096}$/, 'A path is empty or too long.'))
          .min(1)
          .max(MOST_PATHS, `The limit is ${MOST_PATHS} paths. Name their folder.`)
          .describe('Files or folders. They are names, and no patterns'),
        folder: inputs.folder
          .optional()
          .describe("Where the paths start, if that is in the project or the job's worktree. Otherwise, at the top"),
        hunk: textUpTo(LONGEST_HUNK_BYTES, 'The hunk is over the limit of 2 MB. Drop its file.')
          .optional()
          .describe('Only this hunk of the one path: its text in the patch of jobs.diff, from @@ to its last newline'),
        env: inputs.env,
      })
      .refine(({ paths, hunk }) => hunk === undefined || paths.length === 1, 'A hunk goes with exactly one path.'),
    output: jobDetails.extend({
      dropped: z.object({
        paths: z.array(z.string()),
        checkpoint: z.int().describe('The checkpoint that takes this back'),
        isAllGone: z.boolean().describe('None of its changes is left'),
        warning: z.string().optional().describe('What its pull request still holds'),
      }),
    }),
    async handle(context, { id, env, ...request }) {
      const job = await findTask(context.store.db, id);
      await giveEnvironment(context, job, env);
      const dropped = await dropFromJob(context, job, request);
      return { ...(await describeJob(context, job.id)), dropped };
    },
  }),

  'jobs.takeEdits': defineOperation({
    summary: "Have what was edited in a job's worktree join it, if it is in review or being checked",
    input: z.strictObject({ id: inputs.id }),
    output: jobDetails,
    async handle(context, { id }) {
      const job = await findJob(context.store.db, id);
      await syncJob(context, job);
      const isBeingChecked = isTask(job) && job.state === 'checking';
      const sites = isBeingChecked ? await sitesOf(context, await siteOf(context, job)) : [];
      await takeInEdits(context, job.id, (await Promise.all(sites.map(isEdited))).some(Boolean));
      return describeJob(context, job.id);
    },
  }),
};

/** Whether the files are other than those of the commit that is being checked. */
async function isEdited(site: TaskSite): Promise<boolean> {
  const { job, repo, workplace } = site;
  if (!(job.commit ?? job.checks.base) || !isReady(workplace.path)) return false;
  const from = await forkOf(site, job.commit ?? checkoutOf(job).branch);
  return (await snapshotTree(workplace, from)) !== (await treeOf(repo, job.commit ?? from));
}
