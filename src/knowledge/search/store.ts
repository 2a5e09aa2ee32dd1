import { and, eq, sql } from 'drizzle-orm';
import { digestOf } from '../../lib/digest.ts';
import { asProse, searchable } from '../../lib/text/words.ts';
import { among } from '../../system/db/among.ts';
import type { Db } from '../../system/db/store.ts';
import type { Content } from './read.ts';
import { chunks, indexedFiles } from './tables.ts';

export interface ReadFile extends Content {
  path: string;
  stamp: string;
  digest: string;
  fault?: string;
}

/** The word by which a chunk is found as the definition of this name. No text can spell it. */
export const definitionOf = (name: string) => `=${name.toLowerCase()}`;

export async function forgetFiles(db: Db, projectId: string, paths: string[]): Promise<void> {
  for (const table of [chunks, indexedFiles])
    await db.delete(table).where(and(eq(table.projectId, projectId), eq(table.path, among(paths))));
}

/** The end of a chunk's path and its first names, as words. */
function headingOf(path: string, names: string[]): string {
  const parts = path.replace(/\.\w+$/, '').split('/');
  return asProse([...parts.slice(-3), ...names.slice(0, 3)].join(' '));
}

/** A file and its chunks commit together, so an indexer that is killed leaves no half of one. */
export function storeFiles(db: Db, projectId: string, files: ReadFile[]): Promise<void> {
  const rows = files.flatMap(({ path, chunks: own, isGenerated }) =>
    own.map(({ startLine, endLine, text, names, defines, place }) => {
      const heading = isGenerated ? null : headingOf(path, names);
      const definitions = defines.flatMap((name) => [name, name.split('.').at(-1) ?? ''].map(definitionOf));
      const words = { in_names: searchable(names.join(' ')), in_path: searchable(path), in_text: searchable(text) };
      return {
        path,
        first: startLine,
        last: endLine,
        place,
        symbol: names[0],
        digest: digestOf([heading, text]).slice(0, 32),
        text,
        heading,
        definitions,
        ...words,
      };
    }),
  );
  const json = JSON.stringify(rows, (_, value) =>
    typeof value === 'string' ? value.toWellFormed().replaceAll('\0', ' ') : value,
  );
  return db.transaction(async (tx) => {
    const paths = files.map(({ path }) => path);
    await forgetFiles(tx, projectId, paths);
    await tx.insert(indexedFiles).values(files.map(({ chunks: _chunks, ...file }) => ({ ...file, projectId })));
    await tx.execute(sql`
      with given as (
        select * from json_to_recordset(${json}::text::json) as given (
          path text, first int, last int, place text, symbol text, digest text, text text, heading text,
          definitions text[], in_names text, in_path text, in_text text)
      ), kept as (
        insert into passages (digest, text, heading) select distinct on (digest) digest, text, heading from given
        on conflict (digest) do update set used_at = now()
      )
      insert into chunks (project_id, path, start_line, end_line, place, symbol, passage, words)
      select ${projectId}, path, first, last, place, symbol, digest,
        setweight(to_tsvector('english', in_names), 'A') || setweight(to_tsvector('english', in_path), 'B')
          || to_tsvector('english', in_text) || array_to_tsvector(definitions)
      from given`);
  });
}
