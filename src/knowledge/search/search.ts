import { z } from 'zod';
import type { Project } from '../../core/projects/tables.ts';
import { plural } from '../../lib/text/quantities.ts';
import type { SearchContext } from './indexer.ts';
import { LONGEST_QUERY } from './limits.ts';
import type { Progress, Question } from './protocol.ts';
import { awaitVectors, freshIndex } from './refresh.ts';
import type { IndexState } from './tables.ts';

const PATIENCE_MS = 15_000;
/** About three seconds of the model's work. */
const FEW_PASSAGES = 200;

export const queryText = z
  .string()
  .max(LONGEST_QUERY, `The query is over the limit of ${LONGEST_QUERY} characters. Shorten it.`)
  .regex(/\S/, 'The query is empty. Say what you are looking for.');

export const originOf = ({ branch, commit }: IndexState) => ({ branch, commit });

/** A search during a long pass does not wait for it. */
const isFarFromDone = (progress: Progress | undefined) =>
  progress?.phase === 'model' || (progress?.phase === 'vectors' && progress.total - progress.done > FEW_PASSAGES);

type SearchOptions = Partial<Pick<Question, 'limit' | 'by'>> & { patienceMs?: number };

/** Searches a project's index. `warnings` says why the hits may be incomplete. */
export async function search(
  context: SearchContext,
  project: Project,
  text: string,
  { limit = 10, by = 'both', patienceMs = PATIENCE_MS }: SearchOptions = {},
) {
  const { indexer, config } = context;
  const state = await freshIndex(context, project);
  const isOff = (await config.current()).search_by_meaning === false;
  const isWords = by === 'words' || isOff;
  const isWhole =
    isWords ||
    (!isFarFromDone(indexer.progress.get(project.id)) && (await awaitVectors(context, project.id, patienceMs)));
  // Read before the query: a pass that ends meanwhile has come too late for this answer.
  const progress = isWhole ? undefined : indexer.progress.get(project.id);
  const { hits, fault } = await indexer.call('query', {
    projectId: project.id,
    text: text.toWellFormed().replaceAll('\0', ' '),
    limit,
    total: state.chunks,
    by: isWords ? 'words' : by,
    model: indexer.model,
  });
  const why =
    progress?.phase === 'model' ? 'The model is being downloaded.' : (indexer.faults.get(project.id) ?? fault);
  const warnings = [
    fault && `Searched by words only. ${why}`,
    isOff && by !== 'words' && 'Searched by words only, since search_by_meaning is false.',
    progress?.phase === 'vectors' &&
      `The model has yet to read ${plural(progress.total - progress.done, 'passage')}, which only words can find until then.`,
    state.warning,
  ];
  return { ...originOf(state), hits, warnings: warnings.filter((one) => typeof one === 'string') };
}
