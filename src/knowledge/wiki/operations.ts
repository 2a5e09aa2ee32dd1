import { and, desc, eq, getTableColumns } from 'drizzle-orm';
import { z } from 'zod';
import { type Callers, defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { projectOrGeneral } from '../../core/projects/general.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { queryText } from '../search/search.ts';
import { getPage, inReachOf, isKept, pagesWhere, requirePage, revisionOf, searchPages } from './find.ts';
import { dropProposals, reviseProposals } from './proposals.ts';
import { revisions, type WikiPage } from './tables.ts';
import { pageSummary, pageView, revisionView, summarise, viewPage, viewRevision } from './view.ts';
import { addPage, addRevision, pageText, pageTitle, publish, putUnder, removePage, tidy } from './write.ts';

const inSpace = z.strictObject({
  folder: inputs.folder.optional().describe('With none, or one that is in no project, the general space'),
});
export const pageName = z.string().min(1).max(200).describe("A page's id, name or title");
const onePage = inSpace.extend({ page: pageName });
const number = z
  .int()
  .min(1)
  .max(2 ** 31 - 1);

const authorOf = ({ name }: Callers['person']) => ({ author: name, by: 'person' as const });

/** How a page has changed since the revision that an edit began from. */
async function describeMove(db: Db, page: WikiPage, base: number | null): Promise<string> {
  const [live, before] = await Promise.all([revisionOf(db, page), revisionOf(db, page, base).catch(() => undefined)]);
  const renamed = before && before.title !== live.title ? `, with the new title "${live.title}"` : '';
  return `You started from revision ${base ?? 'none'}, and ${page.name} is now at ${page.revision}, by ${live.author}${renamed}.`;
}

async function locate(context: Context, { folder, page }: z.infer<typeof onePage>): Promise<WikiPage> {
  return requirePage(context.store.db, (await projectOrGeneral(context, folder)).id, page);
}

/** An operation that changes a page, and answers with it as it then is. */
function changing<Input extends typeof onePage>(
  summary: string,
  input: Input,
  change: (tx: Tx, page: WikiPage, input: z.output<Input>, person: Callers['person']) => Promise<unknown>,
) {
  return defineOperation({
    summary,
    input,
    output: pageView,
    async handle(context, given, person) {
      const { id } = await locate(context, given);
      const result = await context.store.transact(async (tx) => change(tx, await getPage(tx.db, id), given, person));
      // Thrown only now, so that what was stored stays.
      if (result instanceof Refusal) throw result;
      return viewPage(context.store.db, await getPage(context.store.db, id));
    },
  });
}

export const wikiOperations = {
  'wiki.list': defineOperation({
    summary: "List a project's wiki pages, and then the general ones",
    input: inSpace.extend({ withRemoved: z.boolean().default(false) }),
    output: z.array(pageSummary),
    async handle(context, { folder, withRemoved }) {
      const { id } = await projectOrGeneral(context, folder);
      return (await pagesWhere(context.store.db, and(inReachOf(id), withRemoved ? undefined : isKept))).map(summarise);
    },
  }),

  'wiki.search': defineOperation({
    summary: 'Search the live pages by their words',
    input: inSpace.extend({ query: queryText }),
    output: z.array(pageSummary.extend({ excerpt: z.string() })),
    async handle(context, { folder, query }) {
      const found = await searchPages(context.store.db, (await projectOrGeneral(context, folder)).id, query);
      return found.map(({ page, excerpt }) => ({ ...summarise(page), excerpt }));
    },
  }),

  'wiki.get': defineOperation({
    summary: 'Read a page, or one of its revisions',
    input: onePage.extend({ revision: number.optional() }),
    output: pageView,
    handle: async (context, input) => viewPage(context.store.db, await locate(context, input), input.revision),
  }),

  'wiki.history': defineOperation({
    summary: "List a page's revisions, latest first",
    input: onePage,
    output: z.array(revisionView),
    async handle(context, input) {
      const { id } = await locate(context, input);
      const { text: _text, ...columns } = getTableColumns(revisions);
      const { db } = context.store;
      const rows = await db
        .select(columns)
        .from(revisions)
        .where(eq(revisions.pageId, id))
        .orderBy(desc(revisions.number));
      return rows.map(viewRevision);
    },
  }),

  'wiki.create': defineOperation({
    summary: 'Add a page',
    input: inSpace.extend({ title: pageTitle, text: pageText.default(''), parent: pageName.optional() }),
    output: pageView,
    async handle(context, { folder, parent, ...content }, person) {
      const { id: projectId } = await projectOrGeneral(context, folder);
      const page = await context.store.transact(async (tx) => {
        const above = parent === undefined ? undefined : await requirePage(tx.db, projectId, parent);
        const added = await addPage(tx, above?.projectId ?? projectId, content.title);
        if (above) await putUnder(tx, added, above);
        return publish(tx, added, { ...content, ...authorOf(person), base: null });
      });
      return viewPage(context.store.db, page);
    },
  }),

  'wiki.save': changing(
    'Save a page. If it has moved since `base`, this is refused, and the text is kept as a stale revision',
    onePage.extend({
      base: number.nullable().describe('The revision that this started from'),
      title: pageTitle.optional(),
      text: pageText,
    }),
    async (tx, page, { base, title = page.title, text }, person) => {
      const live = page.revision === null ? undefined : await revisionOf(tx.db, page);
      if (live?.text === tidy(text) && live.title === title && !page.removedAt) return undefined;
      const draft = { title, text, base, ...authorOf(person) };
      if (base === page.revision) return reviseProposals(tx, await publish(tx, page, draft));
      const kept = await addRevision(tx, page, draft, 'stale');
      return new Refusal(
        'conflict',
        `${await describeMove(tx.db, page, base)} Nothing was published; your text is kept as revision ${kept.number}.`,
      );
    },
  ),

  'wiki.restore': changing(
    "Publish an earlier revision's text again, or bring back a removed page",
    onePage.extend({
      revision: number.optional(),
      withTitle: z.boolean().default(false).describe("Take that revision's title too"),
      base: number
        .nullable()
        .optional()
        .describe('The live revision as it was read. If that has changed, this is refused'),
    }),
    async (tx, page, { revision, withTitle, base = page.revision }, person) => {
      if (base !== page.revision)
        throw new Refusal('conflict', `${await describeMove(tx.db, page, base)} Nothing was published.`);
      if (page.revision === null && revision === undefined)
        throw new Refusal(
          'conflict',
          `${page.name} was never published. To publish an agent's draft, name its revision from the page's history.`,
        );
      const old = await revisionOf(tx.db, page, revision);
      const title = withTitle ? old.title : page.title;
      const draft = { title, text: old.text, base, note: `from revision ${old.number}`, ...authorOf(person) };
      await reviseProposals(tx, await publish(tx, page, draft));
    },
  ),

  'wiki.move': changing(
    'Put a page under another, or with null at the top',
    onePage.extend({
      parent: pageName.nullable(),
      was: z.strictObject({ parent: pageName.nullable() }).optional().describe("Its parent's id as it was read"),
    }),
    async (tx, page, { parent, was }) => {
      if (was && was.parent !== page.parentId)
        throw new Refusal('conflict', `${page.name} has been moved since you looked, so it stays where it is.`);
      await putUnder(tx, page, parent === null ? undefined : await requirePage(tx.db, page.projectId, parent));
    },
  ),

  'wiki.remove': changing('Take a page out of the tree. Its revisions stay', onePage, (tx, page) =>
    dropProposals(tx, page).then(() => removePage(tx, page)),
  ),
};
