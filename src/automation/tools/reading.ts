import { and, desc, eq, inArray, ne } from 'drizzle-orm';
import { z } from 'zod';
import { inputs } from '../../core/api/operation.ts';
import { GENERAL } from '../../core/projects/general.ts';
import { projects } from '../../core/projects/tables.ts';
import { GROUPINGS } from '../../core/spend/groupings.ts';
import { sectionsOf } from '../../lib/patch/sections.ts';
import { clipMiddle } from '../../lib/text/clip.ts';
import { PERIODS } from '../../lib/time/periods.ts';
import { jobFilter, jobsMatching } from '../../work/board/filter.ts';
import { positionOfJob } from '../../work/board/reorder.ts';
import { conversations } from '../../work/conversations/tables.ts';
import { describeJob } from '../../work/jobs/describe.ts';
import { diffOfJob } from '../../work/jobs/diff.ts';
import { isCard, isUnendedJob, selectJobs } from '../../work/jobs/find.ts';
import { reportSpend } from '../../work/jobs/spend-operations.ts';
import { ENDED_STATES } from '../../work/jobs/states.ts';
import { jobs } from '../../work/jobs/tables.ts';
import { tasks } from '../../work/tasks/tables.ts';
import { asReference, defineTool, jobFor, noteReading, titleFor } from './define.ts';

const MOST_OPEN = 150;
const MOST_ENDED = 20;
const MOST_GROUPS = 30;

export const readingTools = {
  list_jobs: defineTool({
    summary: `List the jobs on the board: up to ${MOST_OPEN} open ones in their order, and the last ${MOST_ENDED} that ended`,
    input: z.strictObject(jobFilter.shape),

    async handle(context, filter, actor) {
      const [{ db }, { project }] = [context.store, actor];
      const { id, title, state, reason, priority, origin } = jobs;
      const [{ agent }, { diffSize }] = [conversations, tasks];
      const isHere = project.id === GENERAL ? undefined : eq(jobs.projectId, project.id);
      const select = (hasEnded: boolean) =>
        db
          .select({
            id,
            title,
            state,
            reason,
            priority,
            origin,
            agent,
            diffSize,
            ...(project.id === GENERAL && { project: projects.path }),
          })
          .from(jobs)
          .innerJoin(tasks, eq(tasks.id, jobs.id))
          .innerJoin(conversations, eq(conversations.id, jobs.id))
          .innerJoin(projects, eq(projects.id, jobs.projectId))
          .where(
            and(isCard, isHere, jobsMatching(filter), hasEnded ? inArray(state, [...ENDED_STATES]) : isUnendedJob),
          );
      const [open, ended] = await Promise.all([
        select(false).orderBy(positionOfJob).limit(MOST_OPEN),
        select(true).orderBy(desc(jobs.movedAt)).limit(MOST_ENDED),
      ]);
      const known =
        project.id === GENERAL
          ? await db.select({ path: projects.path }).from(projects).where(ne(projects.id, GENERAL))
          : undefined;
      const shown = (job: (typeof open)[number]) => {
        const title = titleFor(actor, job);
        return title === job.title ? job : { ...job, title, reason: null };
      };
      const visible = [...open, ...ended].filter((job) => shown(job) === job);
      await noteReading(context, actor, visible);
      return asReference('board', project.path, {
        open: open.map(shown),
        ended: ended.map(shown),
        projects: known?.map(({ path }) => path),
      });
    },
  }),

  show_job: defineTool({
    summary: 'Read a job: its brief, state, cost, check, summary, comments, and what it waits for',
    input: z.strictObject({ id: inputs.id }),

    async handle(context, input, actor) {
      const job = await describeJob(context, (await jobFor(context, actor, input.id)).id);
      await noteReading(context, actor, [job]);
      const { id, title, state, reason, origin, agent, engine, spend, check, diffSize, summary, comments } = job;
      const waitsFor = job.decisions.map(({ kind, title, body }) => ({ kind, title, body: clipMiddle(body, 4000) }));
      return asReference('job', id, {
        id,
        title,
        state,
        reason,
        origin,
        agent,
        engine,
        usd: spend.usd,
        check,
        diffSize,
        waitsFor,
        summary,
        brief: clipMiddle(job.brief, 20_000),
        comments,
      });
    },
  }),

  read_diff: defineTool({
    summary: 'Read what a job has changed. A long diff is cut, so ask for one file of it by its path',
    input: z.strictObject({ id: inputs.id, path: z.string().max(4096).optional() }),

    async handle(context, { id, path }, actor) {
      const job = await jobFor(context, actor, id);
      await noteReading(context, actor, [job]);
      const { files, patch } = await diffOfJob(context, job);
      const sections = sectionsOf(patch).filter((section) => !path || section.split('\n', 1)[0]?.includes(`/${path}`));
      const list = files.map((file) => `${file.path} +${file.added ?? 0} -${file.removed ?? 0}`).join('\n');
      return asReference('diff', job.id, `${list || 'No file is changed.'}\n\n${sections.join('')}`);
    },
  }),

  read_spend: defineTool({
    summary: 'Read what was spent, in US dollars, and how the caps stand',
    input: z.strictObject({ period: z.enum(PERIODS).default('month'), by: z.enum(GROUPINGS).default('job') }),

    async handle(context, question, actor) {
      const { project } = actor;
      const folder = project.id === GENERAL ? undefined : project.path;
      const { total, caps, groups } = await reportSpend(context, { ...question, folder, limit: MOST_GROUPS });
      const keys = groups.flatMap(({ key }) => key ?? []);
      const named = await selectJobs(context.store.db, inArray(jobs.id, keys));
      const isHidden = (key: string | null) =>
        named.some((job) => job.id === key && titleFor(actor, job) !== job.title);
      const visible = named.filter(({ id }) => !isHidden(id));
      // Only their titles are shown.
      await noteReading(
        context,
        actor,
        visible.map(({ origin }) => ({ origin })),
      );
      return asReference('spend', question.period, {
        total,
        caps,
        groups: groups.map(({ key, name, spend }) => ({ key, name: isHidden(key) ? null : name, usd: spend.usd })),
      });
    },
  }),
};
