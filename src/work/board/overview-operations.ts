import { inArray, sql } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { findOpen } from '../../core/decisions/lifecycle.ts';
import { decisionView } from '../../core/decisions/view.ts';
import { viewWithWarnings } from '../jobs/merge-card-warnings.ts';
import { jobs } from '../jobs/tables.ts';
import { jobsAround } from './list.ts';

const scope = z.strictObject({ folder: inputs.folder.optional() });

/** Views across the jobs of a project. */
export const overviewOperations = {
  'inbox.list': defineOperation({
    summary: 'List the open decisions, oldest first',
    input: scope,
    output: z.object({
      decisions: z.array(decisionView),
      elsewhere: z.int().describe('How many more are open in other projects'),
    }),
    async handle(context, { folder }) {
      const { db } = context.store;
      const [open, here = sql`true`] = await Promise.all([findOpen(db), jobsAround(context, folder)]);
      const jobIds = open.flatMap(({ jobId }) => jobId ?? []);
      const owners = await db
        .select({ id: jobs.id, title: jobs.title, isHere: sql<boolean>`${here}` })
        .from(jobs)
        .where(inArray(jobs.id, jobIds));
      const decisions = (await viewWithWarnings(db, open)).flatMap((decision) => {
        const owner = owners.find(({ id }) => id === decision.jobId);
        return owner?.isHere === false ? [] : { ...decision, jobTitle: owner?.title ?? null };
      });
      return { decisions, elsewhere: open.length - decisions.length };
    },
  }),
};
