import { z } from 'zod';
import type { Context } from '../context.ts';
import type { Project } from '../projects/tables.ts';
import type { Question } from './protocol.ts';
import { awaitVectors, freshIndex } from './refresh.ts';
import type { IndexState } from './tables.ts';

export const LONGEST_QUERY = 2000;
const PATIENCE_MS = 15_000;

export const queryText = z
  .string()
  .max(LONGEST_QUERY, `The query is over the limit of ${LONGEST_QUERY} characters. Shorten it.`)
  .regex(/\S/, 'The query is empty. Say what you are looking for.');

export const originOf = ({ branch, commit }: IndexState) => ({ branch, commit });

/** `warnings` has whatever makes the answer less than it could be. */
export async function search(
  context: Context,
  project: Project,
  text: string,
  {
    limit = 10,
    by = 'both',
    patienceMs = PATIENCE_MS,
  }: Partial<Pick<Question, 'limit' | 'by'>> & { patienceMs?: number } = {},
) {
  const { indexer, config } = context;
  const state = await freshIndex(context, project);
  const isOff = (await config.current()).search_by_meaning === false;
  const isWords = by === 'words' || isOff;
  // Whoever comes while vectors are being made is answered at once.
  if (!isWords && !indexer.progress.has(project.id)) await awaitVectors(context, project.id, patienceMs);
  const question = {
    projectId: project.id,
    text: text.toWellFormed().replaceAll('\0', ' '),
    limit,
    total: state.chunks,
  };
  const { hits, fault } = await indexer.call('query', {
    ...question,
    by: isWords ? 'words' : by,
    model: indexer.model,
  });
  const progress = indexer.progress.get(project.id);
  const why =
    progress?.phase === 'model' ? 'The model is being downloaded.' : (indexer.faults.get(project.id) ?? fault);
  const warnings = [
    fault && `Searched by words only. ${why}`,
    isOff && by !== 'words' && 'Searched by words only, since search_by_meaning is false.',
    !isWords &&
      progress?.phase === 'vectors' &&
      `${progress.total - progress.done} passages are found by their words only, until the model has read them.`,
    state.warning,
  ];
  return { ...originOf(state), hits, warnings: warnings.filter((one) => typeof one === 'string') };
}
