import type { Project } from '../../core/projects/tables.ts';
import type { Reference } from '../../knowledge/agents/quote-outside-text.ts';
import type { SearchContext } from '../../knowledge/search/indexer.ts';
import { LONGEST_QUERY } from '../../knowledge/search/limits.ts';
import { search } from '../../knowledge/search/search.ts';
import { citationOf } from '../../lib/markdown/citations.ts';

const MOST_PASSAGES = 8;

export const IN_A_SPACE =
  "This folder is a space of documents. With each message you get the passages that fit it best, and search_code finds more, also in files that you cannot open. Answer from them, cite each claim by its passage's name (the file with its page, slide, sheet or line), and say so if they do not hold the answer.";

export async function passagesFor(context: SearchContext, space: Project, question: string): Promise<Reference[]> {
  if (!question.trim()) return [];
  const { hits } = await search(context, space, question.slice(0, LONGEST_QUERY), { limit: MOST_PASSAGES });
  return hits.map((hit) => ({ kind: 'passage', name: citationOf(hit), text: hit.text }));
}
