import { basename } from 'node:path';
import { and, eq, or, type SQLWrapper, sql } from 'drizzle-orm';
import { among } from '../../system/db/among.ts';
import type { Db } from '../../system/db/store.ts';
import { chunks, indexedFiles } from './tables.ts';

const MOST_FILES = 200;
/** Words and meaning add up to 1 at most, so each of these outranks all below it. */
const BONUS = { fileName: 4, symbolAsTyped: 3, fileTitle: 2, headingOrOtherCase: 1 };

interface Found {
  id: number;
  path: string;
  startLine: number;
  endLine: number;
}

/** The name that a question may be. */
export const nameIn = (question: string) => question.trim().replace(/\(\)$/, '').slice(0, 200);

/** For the first chunk of each file that has this name, what it adds to the score. `Hot fixes` names hot-fixes.md. */
export async function filesNamed(db: Db, projectId: string, name: string): Promise<Map<number, number>> {
  if (!name) return new Map();
  const plain = (text: SQLWrapper | string) => sql`translate(lower('/' || ${text}::text), '-_', '  ')`;
  const { path } = indexedFiles;
  const endsWithName = (text: SQLWrapper) => sql`right(${plain(text)}, length(${plain(name)})) = ${plain(name)}`;
  const isWhole = endsWithName(path);
  const files = await db
    .select({
      path,
      isWhole: sql<boolean>`${isWhole}`,
      id: sql<
        string | null
      >`(select min(id) from ${chunks} as own where own.project_id = ${projectId} and own.path = indexed_files.path)`,
    })
    .from(indexedFiles)
    .where(
      and(
        eq(indexedFiles.projectId, projectId),
        // The cheap tests come first, and spare most files the pattern.
        sql`case when octet_length(${path}) < ${[...name].length} then false
          when strpos(${plain(path)}, ${plain(name)}) > 0
          then ${or(isWhole, endsWithName(sql`regexp_replace(${path}, '[.][^./]+$', '')`))} else false end`,
      ),
    )
    .orderBy(sql`length(${path})`)
    .limit(MOST_FILES);
  return new Map(
    files.flatMap(({ id, path, isWhole }) =>
      id === null ? [] : [[Number(id), isWhole && basename(path).includes('.') ? BONUS.fileName : BONUS.fileTitle]],
    ),
  );
}

/** For each chunk that defines the name, in any case: the symbol, and what it adds to the score. */
export async function findDefinitions(db: Db, projectId: string, name: string, found: Found[]) {
  const { path, symbols } = indexedFiles;
  const inFiles = and(eq(indexedFiles.projectId, projectId), eq(path, among(found.map((one) => one.path))));
  const files = found.length > 0 ? await db.select({ path, symbols }).from(indexedFiles).where(inFiles) : [];
  const names = (full: string, typed: string) => `.${full}`.endsWith(`.${typed}`);
  return new Map(
    found.map(({ id, path, startLine, endLine }) => {
      const all = files.find((file) => file.path === path)?.symbols ?? [];
      const own = all.filter((one) => one.startLine >= startLine && one.startLine <= endLine);
      const asTyped = own.find((one) => one.kind !== 'heading' && names(one.name, name));
      const symbol = asTyped ?? own.find((one) => names(one.name.toLowerCase(), name.toLowerCase()));
      return [id, { symbol, bonus: asTyped ? BONUS.symbolAsTyped : BONUS.headingOrOtherCase }];
    }),
  );
}
