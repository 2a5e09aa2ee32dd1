import { z } from 'zod';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import { outlineOfFile } from '../../knowledge/search/map.ts';
import { filePath } from '../../knowledge/search/operations.ts';
import { queryText, search } from '../../knowledge/search/search.ts';
import { pageToPropose, requirePage, searchPages } from '../../knowledge/wiki/find.ts';
import { pageName } from '../../knowledge/wiki/operations.ts';
import { propose } from '../../knowledge/wiki/proposals.ts';
import { referToPage } from '../../knowledge/wiki/references.ts';
import { addPage, pageText, pageTitle } from '../../knowledge/wiki/write.ts';
import { citationOf, describeOrigin } from '../../lib/markdown/citations.ts';
import { Refusal } from '../../lib/refusal.ts';
import { type AgentJob, worktreeOf } from '../../work/jobs/types.ts';
import { type Actor, asReference, defineTool } from './define.ts';

/** The index has files that are only in the checkout, and those are not for a brief that somebody else wrote. */
const forOwnWork = (thread: AgentJob | undefined) => thread?.origin !== 'outside';
const ofFile = z.strictObject({ path: filePath.describe("From the project's root") });
/** An agent in a worktree knows its files by their paths there. */
const inProject = ({ thread }: Actor, path: string) =>
  thread && worktreeOf(thread) ? path.replace(`${worktreeOf(thread)}/`, '') : path;
const from = (origin: Parameters<typeof describeOrigin>[0]) => `From the person's checkout, ${describeOrigin(origin)}.`;

export const knowledgeTools = {
  search_code: defineTool({
    summary:
      "Search the project's code or documents by meaning or by an exact name. Use it before you list folders or grep",
    input: z.strictObject({ query: queryText, limit: z.int().min(1).max(30).default(8) }),
    isOffered: forOwnWork,
    async handle(context, { query, limit }, { project }) {
      const { hits, warnings, ...origin } = await search(context, project, query, { limit });
      return [
        from(origin),
        ...warnings,
        frame(hits.map((hit) => ({ kind: 'passage', name: citationOf(hit), text: hit.text }))) || 'Nothing was found.',
      ].join('\n');
    },
  }),

  outline_file: defineTool({
    summary: "List a file's symbols with their lines, and the project's files that it imports",
    input: ofFile,
    isOffered: forOwnWork,
    async handle(context, { path }, actor) {
      const file = await outlineOfFile(context, actor.project, inProject(actor, path));
      const lines = file.symbols.map(
        ({ depth, kind, name, startLine, endLine }) => `${'  '.repeat(depth)}${kind} ${name} ${startLine}-${endLine}`,
      );
      const imports = `imports: ${file.imports.join(', ') || 'none'}`;
      return `${from(file)}\n${asReference('outline', file.path, [...lines, imports].join('\n'))}`;
    },
  }),

  who_imports: defineTool({
    summary: "List the project's files that import a file",
    input: ofFile,
    isOffered: forOwnWork,
    async handle(context, { path }, actor) {
      const file = await outlineOfFile(context, actor.project, inProject(actor, path));
      return `${from(file)}\n${asReference('importers', file.path, file.importedBy.join('\n') || 'No file imports it.')}`;
    },
  }),

  search_wiki: defineTool({
    summary: "Search the project's wiki, and the general one, by words",
    input: z.strictObject({ query: queryText }),

    async handle({ store }, { query }, { project }) {
      const found = await searchPages(store.db, project.id, query);
      const lines = found.map(({ page, excerpt }) => `@${page.name} (${page.title}): ${excerpt}`);
      return asReference('wiki', 'pages found', lines.join('\n') || 'None.');
    },
  }),

  read_page: defineTool({
    summary: 'Read a wiki page',
    input: z.strictObject({ page: pageName }),

    async handle({ store: { db } }, input, { project }) {
      const page = await requirePage(db, project.id, input.page);
      if (page.removedAt) throw new Refusal('missing', `The page ${page.name} was removed.`);
      return frame([await referToPage(db, page)]);
    },
  }),

  propose_page: defineTool({
    summary: 'Propose a new wiki page, or the whole new text of one. Nothing changes until the person approves it',
    input: z.strictObject({
      title: pageTitle,
      text: pageText.min(1),
      base: z.int().min(1).max(1e9).optional().describe('For a page that exists: the revision that you read'),
    }),
    acts: true,
    // A writer's proposal is its last message.
    isOffered: (thread) => !thread?.isPlanning && thread?.kind !== 'wiki',
    handle: ({ store }, { title, text, base }, { project, thread }) =>
      store.transact(async (tx) => {
        const known = await pageToPropose(tx.db, project.id, title);
        if (known?.revision && !(base && base <= known.revision))
          throw new Refusal('conflict', `There is a page @${known.name}. Read it, and give its revision as base.`);
        const page = known ?? (await addPage(tx, project.id, title));
        const draft = {
          title: page.title,
          text,
          base: (known?.revision && base) ?? null,
          author: thread?.agent ?? thread?.engine ?? 'your own agent',
          jobId: thread?.id,
        };
        return (await propose(tx, page, draft))
          ? `Proposed as @${page.name}. It waits for the person.`
          : 'The page says just that already.';
      }),
  }),
};
