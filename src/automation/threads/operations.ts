import { and, desc, eq, inArray } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import { projectOrGeneral } from '../../core/projects/general.ts';
import { projects } from '../../core/projects/tables.ts';
import { jobTotals } from '../../core/spend/tables.ts';
import { NO_SPEND, type Spend, spendView } from '../../core/spend/totals.ts';
import { Refusal } from '../../lib/refusal.ts';
import { planDecisionOf } from '../../work/conversations/plan-versions.ts';
import { describeJob } from '../../work/jobs/describe.ts';
import { getAgentJob } from '../../work/jobs/find.ts';
import { KINDS } from '../../work/jobs/kinds.ts';
import { jobOperation } from '../../work/jobs/operations.ts';
import { JOB_STATES } from '../../work/jobs/states.ts';
import { jobs } from '../../work/jobs/tables.ts';
import { jobDetails } from '../../work/jobs/view.ts';
import { updateJob } from '../../work/jobs/write.ts';
import { AGENT_FIELDS, message, newJob } from '../../work/tasks/create.ts';
import { fileJob } from '../../work/tasks/create-with-defaults.ts';
import { dropPlanUnderDiscussion } from './chat-plan.ts';
import { settleChat } from './open-cards.ts';

const TURNED_OFF = 'plan mode was turned off';
const folder = inputs.folder.optional().describe('With none, or one that is in no project, it is general');

export const threadOperations = {
  'threads.start': defineOperation({
    summary: 'Start a chat or a piece of research. It goes on like any job, with jobs.say',
    input: newJob
      .pick({ ...AGENT_FIELDS, title: true, agent: true, skills: true, attach: true, plan: true })
      .extend({ folder, kind: z.enum(['chat', 'research']), text: message('message', 'Say what you want to know.') }),
    output: jobDetails,
    async handle(context, { folder, kind, text, plan, ...wishes }) {
      const project = await projectOrGeneral(context, folder);
      const id = await fileJob(context, project, { ...wishes, brief: text, plan: plan && kind === 'chat' }, { kind });
      return describeJob(context, id);
    },
  }),

  'threads.list': defineOperation({
    summary: 'List threads, the one that moved last first',
    input: z.strictObject({
      folder,
      all: z.boolean().default(false).describe('Those of every project, and the general ones'),
      kinds: z.array(z.enum(KINDS)).max(100).default(['chat', 'research']),
      limit: z.int().min(1).max(1_000_000).default(200),
    }),
    output: z.array(
      z.object({
        id: z.string(),
        kind: z.enum(KINDS),
        title: z.string(),
        state: z.enum(JOB_STATES),
        origin: z.string(),
        project: z.string(),
        spend: spendView,
        movedAt: z.iso.datetime(),
      }),
    ),
    async handle(context, { folder, all, kinds, limit }) {
      const { id, kind, title, state, origin, movedAt } = jobs;
      const here = all ? undefined : eq(jobs.projectId, (await projectOrGeneral(context, folder)).id);
      const rows = await context.store.db
        .select({ id, kind, title, state, origin, movedAt, project: projects.path, spend: jobTotals.spend })
        .from(jobs)
        .innerJoin(projects, eq(projects.id, jobs.projectId))
        .leftJoin(jobTotals, eq(jobTotals.jobId, jobs.id))
        .where(and(here, inArray(kind, kinds)))
        .orderBy(desc(movedAt))
        .limit(limit);
      return rows.map((row) => ({
        ...row,
        spend: (row.spend ?? NO_SPEND) as Spend,
        movedAt: row.movedAt.toISOString(),
      }));
    },
  }),

  'threads.plan': jobOperation(
    "Turn a chat's plan mode on or off",
    z.strictObject({ id: inputs.id, plan: z.boolean() }),
    async ({ store }, { id, kind }, { plan }) => {
      if (kind !== 'chat') throw new Refusal('conflict', `${id} is no chat, so it has no plan mode.`);
      await store.transact(async (tx) => {
        await updateJob(tx, await getAgentJob(tx.db, id), { isPlanning: plan });
        if (!plan) {
          await voidDecisions(tx, planDecisionOf(id), TURNED_OFF);
          await dropPlanUnderDiscussion(tx, id, TURNED_OFF);
          await settleChat(tx, id);
        }
        tx.emit({ jobId: id }, { type: 'job.edited' });
      });
    },
  ),
};
