import { type SQL, sql } from 'drizzle-orm';
import { searchable } from '../../lib/text/words.ts';
import type { Db } from '../../system/db/store.ts';
import { nameIn } from './exact-names.ts';
import { definitionOf } from './store.ts';

const MOST_TERMS = 24;
/** A word that more chunks have is too common to find one by. It still adds to a score. */
const COMMON = 1500;
const MOST_CANDIDATES = 200;

/** Postgres ranks by how often and where a word stands. How rare it is, is added here. */
export interface Terms {
  weighted: { query: string; weight: number }[];
  candidates: number[];
  /** The chunks that define what the question names, if it is only a name. */
  definitions: Set<number>;
}

const quoted = (word: string) => `'${word.replace(/['\\]/g, '$&$&')}'`;

export function findTerms(db: Db, projectId: string, question: string, total: number): Promise<Terms> {
  const holders = (query: SQL) =>
    sql`array(select id::float8 from chunks where words @@ ${query} and project_id || '' = ${projectId} limit ${COMMON})`;
  return db.transaction(async (tx) => {
    // The planner cannot know that a word is rare, and with a limit it would read the table from its start.
    await tx.execute(sql`select set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`);
    const [{ words = [] } = {}] = await tx.execute<{ words: string[] }>(
      sql`select tsvector_to_array(to_tsvector('english', ${searchable(question)})) as words`,
    );
    const queries = words
      .toSorted((a, b) => b.length - a.length)
      .slice(0, MOST_TERMS)
      .map(quoted);
    const asked = [quoted(definitionOf(nameIn(question))), ...queries];
    const [named, ...terms] = await tx.execute<{ query: string; ids: number[] }>(sql`
      select query, ${holders(sql`query::tsquery`)} as ids from unnest(${sql.param(asked)}::text[]) as query`);
    const scores = new Map<number, number>();
    const weighted = terms.map(({ query, ids }) => {
      const isCommon = ids.length === COMMON;
      const weight = Math.log(1 + total / (0.5 + (isCommon ? Math.max(COMMON, total / 10) : ids.length)));
      for (const id of ids) scores.set(id, (scores.get(id) ?? 0) + (isCommon ? 0 : weight));
      return { query, weight };
    });
    const best = [...scores]
      .sort((a, b) => b[1] - a[1])
      .slice(0, MOST_CANDIDATES)
      .map(([id]) => id);
    const [withAll] =
      terms.length > 1 && terms.every(({ ids }) => ids.length === COMMON)
        ? await tx.execute<{ ids: number[] }>(sql`select ${holders(sql`${queries.join(' & ')}::tsquery`)} as ids`)
        : [];
    const definitions = named?.ids.slice(0, MOST_CANDIDATES) ?? [];
    return {
      weighted,
      candidates: [...best, ...(withAll?.ids.slice(0, MOST_CANDIDATES) ?? []), ...definitions],
      definitions: new Set(definitions),
    };
  });
}

/** A chunk's score for these terms. The weights are for its text, nothing, its path and its symbols' names. */
export function rankBy({ weighted }: Terms): SQL<number> {
  const parts = weighted.map(
    ({ query, weight }) =>
      sql`case when words @@ ${query}::tsquery then ${weight}::float8 * ts_rank('{0.5, 0.5, 0.9, 0.9}', words, ${query}::tsquery) else 0 end`,
  );
  return sql<number>`(${sql.join([sql`0::float8`, ...parts], sql` + `)})`;
}
