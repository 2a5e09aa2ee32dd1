import { eq, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { AgentContext } from '../core/agent-context.ts';
import { defineOperation, inputs } from '../core/api/operation.ts';

import { locateFolder } from '../core/projects/find.ts';
import { GROUPINGS } from '../core/spend/groupings.ts';
import { isKept, pagesWhere, revisionOf } from '../knowledge/wiki/find.ts';
import { Refusal } from '../lib/refusal.ts';
import { PERIODS } from '../lib/time/periods.ts';
import { listJobs } from '../work/board/list.ts';
import { retryJob } from '../work/conversations/resume.ts';
import { getAgentJob } from '../work/jobs/find.ts';
import { reportSpend } from '../work/jobs/spend-operations.ts';
import { jobs } from '../work/jobs/tables.ts';
import { jobView } from '../work/jobs/view.ts';
import { newJob } from '../work/tasks/create.ts';
import { fileJob } from '../work/tasks/create-with-defaults.ts';
import { requireApp, updateApp } from './find.ts';
import type { Scope } from './manifest.ts';
import type { App } from './tables.ts';

const MOST_ENDED = 100;
const MOST_REMEMBERED = 1000;

/** All that an app reaches beyond its own tables. Each call looks at the grants as they are now. */
function scoped<Input extends z.ZodType, Output extends z.ZodType>(
  scope: Scope,
  summary: string,
  input: Input,
  output: Output,
  handle: (context: AgentContext, input: z.output<Input>, app: App) => Promise<z.input<Output>>,
) {
  return defineOperation({
    summary: `${summary}. It needs the scope ${scope}`,
    caller: 'app',
    input,
    output,
    async handle(context, given, { appId }) {
      const app = await requireApp(context.store.db, appId);
      if (!app.grants.includes(scope))
        throw new Refusal(
          'forbidden',
          `The person has not granted ${scope}. They can, with: muxcrew app grant ${appId} ${scope}`,
        );
      return handle(context, given, app);
    },
  });
}

const jobState = z.object({ id: z.string(), state: z.string() });

export const scopeOperations = {
  'scopes.jobs': scoped(
    'jobs:read',
    `List the open jobs, and the last ${MOST_ENDED} that ended`,
    z.strictObject({}),
    z.array(jobView),
    async ({ store }) => (await listJobs(store.db, eq(jobs.kind, 'job'), MOST_ENDED)).parse(),
  ),

  'scopes.createJob': scoped(
    'jobs:create',
    "File a job in a project's backlog",
    newJob.pick({ folder: true, brief: true, title: true }),
    jobState,
    async (context, { folder, ...wishes }, app) => {
      const { project } = await locateFolder(context, folder);
      if (!project) throw new Refusal('missing', `${folder} is no project.`);
      const id = await fileJob(context, project, { ...wishes, backlog: true, outside: true }, {});
      await context.store.transact(async (tx) =>
        updateApp(tx, app, { filedJobs: [...(await requireApp(tx.db, app.id)).filedJobs, id].slice(-MOST_REMEMBERED) }),
      );
      return { id, state: 'backlog' };
    },
  ),

  'scopes.startJob': scoped(
    'jobs:start',
    'Start a job that this app has filed',
    z.strictObject({ id: inputs.id }),
    jobState,
    async (context, { id }, { filedJobs }) => {
      const job = filedJobs.includes(id) ? await getAgentJob(context.store.db, id) : undefined;
      if (job?.state !== 'backlog')
        throw new Refusal('forbidden', `${id} is no job that this app has filed and that is still in the backlog.`);
      await retryJob(context, job, undefined, {});
      return { id, state: (await getAgentJob(context.store.db, id)).state };
    },
  ),

  'scopes.spend': scoped(
    'spend:read',
    'Read what was spent',
    z.strictObject({ period: z.enum(PERIODS).default('month'), by: z.enum(GROUPINGS).default('project') }),
    z.object({ total: z.unknown(), groups: z.unknown() }),
    async (context, question) => {
      const { total, groups } = await reportSpend(context, { ...question, limit: 1000 });
      return { total, groups };
    },
  ),

  'scopes.wiki': scoped(
    'wiki:read',
    'List the published wiki pages, or with an id read one',
    z.strictObject({ id: inputs.id.optional() }),
    z.array(z.object({ id: z.string(), title: z.string(), text: z.string().optional() })),
    async ({ store: { db } }, { id }) => {
      const pages = (await pagesWhere(db, sql`${isKept} and revision is not null`)).filter(
        (page) => id === undefined || page.id === id,
      );
      return Promise.all(
        pages.map(async (page) => ({ id: page.id, title: page.title, text: id && (await revisionOf(db, page)).text })),
      );
    },
  ),
};
