import { and, eq, isNotNull, sql } from 'drizzle-orm';
import type { Db } from '../../../system/db/store.ts';
import { indexedFiles } from '../tables.ts';
import { pageRank } from './page-rank.ts';
import { Resolver } from './resolve.ts';

/** Resolves all imports anew, since one new file can change where others lead, and ranks the files. Gives their number. */
export async function linkFiles(db: Db, projectId: string, root: string): Promise<number> {
  const { path, specifiers, imports, rank, language } = indexedFiles;
  const files = await db
    .select({ path, specifiers, imports, rank })
    .from(indexedFiles)
    .where(and(eq(indexedFiles.projectId, projectId), isNotNull(language)));
  const paths = files.map((file) => file.path);
  const resolver = new Resolver(root, paths);
  const edges = new Map(files.map((file) => [file.path, resolver.importsOf(file.path, file.specifiers)]));
  const ranks = pageRank(edges);
  const changes = files.flatMap((file) => {
    const now = { path: file.path, imports: edges.get(file.path) ?? [], rank: ranks.get(file.path) ?? 0 };
    return now.rank === file.rank && now.imports.join() === file.imports.join() ? [] : now;
  });
  await db.execute(sql`
    update indexed_files set imports = given.imports, rank = given.rank
    from json_to_recordset(${JSON.stringify(changes)}::text::json) as given (path text, imports text[], rank real)
    where project_id = ${projectId} and indexed_files.path = given.path`);
  return files.length;
}
