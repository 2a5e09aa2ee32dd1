import { and, desc, eq } from 'drizzle-orm';
import { getPage, isKept, pagesWhere, pageToPropose } from '../../knowledge/wiki/find.ts';
import { propose } from '../../knowledge/wiki/proposals.ts';
import { attachPage } from '../../knowledge/wiki/references.ts';
import { attachedPages, pages, revisions } from '../../knowledge/wiki/tables.ts';
import { addPage } from '../../knowledge/wiki/write.ts';
import { LONGEST_PAGE, splitTitle } from '../../lib/markdown/wiki.ts';
import { addWarning, noteOnJob } from '../../work/jobs/write.ts';
import { READ_ONLY, type ThreadRole } from './purpose.ts';

const MOST_NAMES = 200;
const INSTRUCTIONS = [
  `You write one page of a project's wiki, on the topic that you are given, in that project's folder. ${READ_ONLY}`,
  'Study the code first, and write only what it bears out. Cite files as `path:LINE`, and link to another page as @its-name.',
  'End your turn with the whole page in Markdown and nothing else. Its first line is "# Title". A person will review it.',
  'If you are given the page as it is now, keep what still holds.',
].join('\n');

/** Documents a topic. The page that is attached to it is the one that it rewrites. */
export const wikiWriter: ThreadRole = {
  async part({ store }, { job }) {
    const { db } = store;
    const [target] = await db.select().from(attachedPages).where(eq(attachedPages.jobId, job.id));
    const page = target && (await getPage(db, target.pageId));
    if (page)
      await store.transact((tx) =>
        tx.db.update(attachedPages).set({ base: page.revision }).where(eq(attachedPages.jobId, job.id)),
      );
    const [all, rejected] = await Promise.all([
      pagesWhere(db, and(isKept, eq(pages.projectId, job.projectId))),
      db
        .select({ note: revisions.note })
        .from(revisions)
        .where(and(eq(revisions.pageId, page?.id ?? ''), eq(revisions.state, 'rejected')))
        .orderBy(desc(revisions.number))
        .limit(5),
    ]);
    const names = all.slice(0, MOST_NAMES).map(({ name, title }) => `@${name}: ${title}`);
    const notes = rejected.flatMap(({ note }) => note ?? []);
    const references = [
      { kind: 'list of pages', name: 'of this wiki', text: names.join('\n') },
      { kind: 'notes', name: 'why earlier proposals for this page were rejected', text: notes.join('\n\n') },
    ];
    return { instructions: INSTRUCTIONS, hasTools: true, references: references.filter(({ text }) => text) };
  },

  async onConcluded(tx, { id, projectId, state, summary, title: topic, agent, engine }) {
    if (state !== 'done') return;
    // Some agents say a word before the page.
    const { title = topic.slice(0, 200), text } = splitTitle((summary ?? '').replace(/^[^#`]{0,400}\n(?=# )/, ''));
    if (!text.trim()) return addWarning(tx, id, 'Nothing was proposed: its answer is empty.');
    if (text.length > LONGEST_PAGE)
      return addWarning(tx, id, 'Nothing was proposed: its answer is too long for a page.');
    const [target] = await tx.db.select().from(attachedPages).where(eq(attachedPages.jobId, id));
    const known = await (target ? getPage(tx.db, target.pageId) : pageToPropose(tx.db, projectId, title));
    const page = known && (target || known.projectId === projectId) ? known : await addPage(tx, projectId, title);
    await attachPage(tx, id, page);
    const isNews = await propose(tx, page, {
      title: page.title,
      text,
      base: target?.base ?? null,
      author: agent ?? engine,
      jobId: id,
    });
    if (isNews) noteOnJob(tx, id, `Proposed for the wiki page ${page.name}. See: muxcrew inbox`);
    else noteOnJob(tx, id, `The wiki page ${page.name} says just that already.`);
  },
};
