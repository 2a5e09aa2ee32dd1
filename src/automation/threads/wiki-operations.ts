import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { requireProject } from '../../core/projects/find.ts';
import { pageToPropose, requirePage } from '../../knowledge/wiki/find.ts';
import { pageName } from '../../knowledge/wiki/operations.ts';
import { attachPage, pageOfReport } from '../../knowledge/wiki/references.ts';
import { attachedPages } from '../../knowledge/wiki/tables.ts';
import { pageView, viewPage } from '../../knowledge/wiki/view.ts';
import { addPage, publish } from '../../knowledge/wiki/write.ts';
import { LONGEST_PAGE, splitTitle } from '../../lib/markdown/wiki.ts';
import { Refusal } from '../../lib/refusal.ts';
import { describeJob } from '../../work/jobs/describe.ts';
import { findJob } from '../../work/jobs/find.ts';
import { jobOperation } from '../../work/jobs/operations.ts';
import { jobDetails } from '../../work/jobs/view.ts';
import { AGENT_FIELDS, message, newJob } from '../../work/tasks/create.ts';
import { fileJob } from '../../work/tasks/create-with-defaults.ts';
import { reportOf } from './report.ts';

/** Where the wiki meets jobs and threads. */
export const wikiJobOperations = {
  'wiki.write': defineOperation({
    summary: 'Have an agent document a topic. What it writes is a proposal, and waits in the inbox',
    input: newJob.pick({ folder: true, ...AGENT_FIELDS, agent: true, skills: true }).extend({
      topic: message('topic', 'Say what the page should be about.'),
      page: pageName
        .optional()
        .describe('The page to rewrite. By default one that has the topic as its title, or a new one'),
    }),
    output: jobDetails,
    async handle(context, { folder, topic, page, ...wishes }) {
      const project = await requireProject(context, folder);
      const same = topic.length <= 200 ? await pageToPropose(context.store.db, project.id, topic) : undefined;
      const target = page ?? (same?.projectId === project.id ? same.id : undefined);
      const pages = target ? [target] : [];
      return describeJob(
        context,
        await fileJob(context, project, { ...wishes, brief: topic, pages }, { kind: 'wiki' }),
      );
    },
  }),

  'wiki.file': defineOperation({
    summary: 'File a research report as a page. One that is filed already gives that page',
    input: z.strictObject({ id: inputs.id }),
    output: pageView.extend({ isNew: z.boolean() }),
    handle: ({ store }, { id }, person) =>
      store.transact(async (tx) => {
        const report = await findJob(tx.db, id);
        const filed = await pageOfReport(tx.db, report.id);
        if (filed) return { ...(await viewPage(tx.db, filed)), isNew: false };
        if (report.kind !== 'research' || report.state !== 'done' || !report.summary?.trim())
          throw new Refusal('conflict', `${report.id} is no finished research. See: muxcrew research --list`);
        // A stored summary may be only the answer to a follow-up.
        const answers = await reportOf(tx.db, report.id);
        const whole = report.summary.startsWith(answers) ? report.summary : answers;
        if (whole.length > LONGEST_PAGE)
          throw new Refusal(
            'conflict',
            `The report is over a page's limit of ${LONGEST_PAGE} characters. Copy it into several.`,
          );
        const { title = report.title.replace(/\s+/g, ' ').slice(0, 200), text } = splitTitle(whole);
        const page = await addPage(tx, report.projectId, title, { reportId: report.id });
        tx.emit({ jobId: report.id }, { type: 'job.edited' });
        const draft = {
          title,
          text,
          base: null,
          author: report.agent ?? report.engine,
          by: 'agent' as const,
          jobId: report.id,
          note: `filed by ${person.name}`,
        };
        return { ...(await viewPage(tx.db, await publish(tx, page, draft))), isNew: true };
      }),
  }),

  'wiki.attach': jobOperation(
    "Put a page into a job's prompts from its next run on, or take it out",
    z.strictObject({ id: inputs.id, page: pageName, detach: z.boolean().default(false) }),
    ({ store }, job, input) =>
      store.transact(async (tx) => {
        if (job.kind === 'wiki')
          throw new Refusal(
            'conflict',
            `${job.id} writes one page. To show it another, name that as @its-name in a message.`,
          );
        const page = await requirePage(tx.db, job.projectId, input.page);
        await (input.detach
          ? tx.db.delete(attachedPages).where(and(eq(attachedPages.jobId, job.id), eq(attachedPages.pageId, page.id)))
          : attachPage(tx, job.id, page));
        tx.emit({ jobId: job.id }, { type: 'job.edited' });
      }),
  ),
};
