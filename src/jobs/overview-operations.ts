import { eq, inArray, sql } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../api/operation.ts';
import { findOpen } from '../decisions/lifecycle.ts';
import { decisionView, viewDecision } from '../decisions/view.ts';
import { ledger } from '../spend/tables.ts';
import { type Spend, spendTotal, spendView } from '../spend/totals.ts';
import { jobs } from './tables.ts';
import { jobsAround } from './view.ts';

const scope = z.strictObject({ folder: inputs.folder.optional() });

/** Views across the jobs of a project. */
export const overviewOperations = {
  'inbox.list': defineOperation({
    summary: 'List the open decisions, oldest first',
    caller: 'person',
    input: scope,
    output: z.object({
      decisions: z.array(decisionView.extend({ jobTitle: z.string().nullable() })),
      elsewhere: z.int().describe('How many more are open in other projects'),
    }),
    async handle(context, { folder }) {
      const { db } = context.store;
      const [open, here = sql`true`] = await Promise.all([findOpen(db), jobsAround(context, folder)]);
      const owners = await db
        .select({ id: jobs.id, title: jobs.title, isHere: sql<boolean>`${here}` })
        .from(jobs)
        .where(
          inArray(
            jobs.id,
            open.flatMap(({ jobId }) => jobId ?? []),
          ),
        );
      const decisions = open.flatMap((decision) => {
        const owner = owners.find(({ id }) => id === decision.jobId);
        return owner?.isHere === false ? [] : { ...viewDecision(decision), jobTitle: owner?.title ?? null };
      });
      return { decisions, elsewhere: open.length - decisions.length };
    },
  }),

  'spend.report': defineOperation({
    summary: 'Add up what was spent, in all and by model',
    caller: 'person',
    input: scope,
    output: z.object({
      total: spendView,
      models: z.array(z.object({ model: z.string().nullable(), spend: spendView })),
    }),
    async handle(context, { folder }) {
      const { db } = context.store;
      const which = await jobsAround(context, folder);
      const onJob = eq(jobs.id, ledger.jobId);
      const [[all], models] = await Promise.all([
        db.select({ spend: spendTotal }).from(ledger).innerJoin(jobs, onJob).where(which),
        db
          .select({ model: ledger.model, spend: spendTotal })
          .from(ledger)
          .innerJoin(jobs, onJob)
          .where(which)
          .groupBy(ledger.model)
          .orderBy(ledger.model),
      ]);
      return { total: all?.spend as Spend, models };
    },
  }),
};
