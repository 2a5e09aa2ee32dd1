import { and, eq, inArray, sql } from 'drizzle-orm';
import type { Db } from '../../system/db/store.ts';
import { filesNamed, findDefinitions, nameIn } from './exact-names.ts';
import { findTerms, rankBy } from './full-text.ts';
import type { Hit, Question } from './protocol.ts';
import { chunks, indexedFiles, passages } from './tables.ts';
import type { Vectors } from './vectors.ts';

export const MOST_NEAREST = 100;
/** One or two words are more often a name or a quotation than a question. */
const SHARE_OF_MEANING = { short: 0.5, long: 0.8 };
/** Below this, a chunk that shares no word with the question is noise. */
const LEAST_COSINE = 0.15;
/** Each further hit in one file counts this much of the last, so that the first few show several files. */
const REPEAT = 0.8;

type Likeness = ReturnType<Vectors['compare']>;

/** Fuses the two rankings. `compare` runs while Postgres looks for the words. */
export async function answer(
  db: Db,
  { projectId, text, limit, by, total }: Question,
  compare: () => Promise<Likeness | undefined>,
): Promise<Hit[]> {
  const typed = by === 'meaning' ? '' : text;
  const [terms, named, likeness] = await Promise.all([
    findTerms(db, projectId, typed, total),
    filesNamed(db, projectId, nameIn(typed)),
    compare(),
  ]);
  const { id, path, startLine, endLine, place, symbol, passage } = chunks;
  const rows = await db
    .select({ id, path, startLine, endLine, place, symbol, passage, rank: indexedFiles.rank, words: rankBy(terms) })
    .from(chunks)
    .innerJoin(indexedFiles, and(eq(indexedFiles.projectId, chunks.projectId), eq(indexedFiles.path, path)))
    .where(
      sql`${id} = any(${sql.param([...terms.candidates, ...named.keys(), ...(likeness?.nearest ?? [])].map(String))}::text[]::bigint[])`,
    );
  const definitions = rows.filter((row) => terms.definitions.has(row.id));
  const defining = await findDefinitions(db, projectId, nameIn(typed), definitions);
  const found = rows
    .map((row) => ({
      ...row,
      cosine: likeness?.cosineOf(row.id) ?? 0,
      bonus: Math.max(named.get(row.id) ?? 0, defining.get(row.id)?.bonus ?? 0),
    }))
    .filter((row) => row.words > 0 || row.cosine >= LEAST_COSINE || row.bonus > 0);

  const mostWords = Math.max(1e-9, ...found.map((row) => row.words));
  const mostCosine = Math.max(2 * LEAST_COSINE, ...found.map((row) => row.cosine));
  const share = likeness ? SHARE_OF_MEANING[text.trim().split(/\s+/).length > 2 ? 'long' : 'short'] : 0;
  const scored = found.map((row) => ({
    ...row,
    score: (share * Math.max(0, row.cosine)) / mostCosine + ((1 - share) * row.words) / mostWords + row.bonus,
  }));
  const best = spreadOverFiles(scored).slice(0, limit);
  const digests = best.map((row) => row.passage);
  const texts = await db
    .select({ digest: passages.digest, text: passages.text })
    .from(passages)
    .where(inArray(passages.digest, digests));
  return best.map((row) => ({
    path: row.path,
    startLine: row.startLine,
    endLine: row.endLine,
    score: row.score,
    place: row.place,
    line: defining.get(row.id)?.symbol?.startLine ?? row.startLine,
    symbol: defining.get(row.id)?.symbol?.name ?? row.symbol,
    text: texts.find(({ digest }) => digest === row.passage)?.text ?? '',
  }));
}

/** PageRank only breaks a tie. */
function spreadOverFiles<Row extends { id: number; path: string; score: number; rank: number }>(rows: Row[]): Row[] {
  const inOrder = (a: Row, b: Row) => b.score - a.score || b.rank - a.rank || a.id - b.id;
  const factors = new Map<string, number>();
  return rows
    .toSorted(inOrder)
    .map((row) => {
      const factor = factors.get(row.path) ?? 1;
      factors.set(row.path, factor * REPEAT);
      return { ...row, score: Number((row.score * factor).toFixed(3)) };
    })
    .sort(inOrder);
}
