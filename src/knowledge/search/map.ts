import { isAbsolute, normalize, relative } from 'node:path';
import { and, arrayContains, desc, eq, isNotNull } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { SearchContext } from './indexer.ts';
import { freshIndex } from './refresh.ts';
import { originOf } from './search.ts';
import { indexedFiles } from './tables.ts';

/** A project's files, highest PageRank first. */
export async function mapOf(context: SearchContext, project: Project, limit: number) {
  const state = await freshIndex(context, project);
  const { projectId, path, language, lines, rank, imports } = indexedFiles;
  const files = await context.store.db
    .select({ path, language, lines, rank, imports })
    .from(indexedFiles)
    .where(and(eq(projectId, project.id), isNotNull(language)))
    .orderBy(desc(rank), path)
    .limit(limit);
  return { ...originOf(state), files, count: state.files, warnings: state.warning ? [state.warning] : [] };
}

export async function outlineOfFile(context: SearchContext, project: Project, typed: string) {
  const { db } = context.store;
  const state = await freshIndex(context, project);
  const wanted = isAbsolute(typed) ? relative(project.path, typed) : normalize(typed);
  const { projectId, path, language, lines, rank, imports, symbols, fault } = indexedFiles;
  const [found] = await db
    .select({ path, language, lines, rank, imports, symbols, fault })
    .from(indexedFiles)
    .where(and(eq(projectId, project.id), eq(path, wanted)));
  if (!found?.language)
    throw new Refusal(
      'missing',
      found?.fault ??
        `${wanted} is no file in the index. It may be a folder, missing, ignored, a binary or a file of secrets. See: muxcrew map`,
    );
  const importers = await db
    .select({ path })
    .from(indexedFiles)
    .where(and(eq(projectId, project.id), arrayContains(imports, [wanted])))
    .orderBy(desc(rank), path);
  const { fault: _fault, ...file } = found;
  return { ...originOf(state), ...file, importedBy: importers.map((one) => one.path) };
}

/** What could not be read, and why. */
export async function faultsOf({ store }: Context, project: Project) {
  const { projectId, path, fault } = indexedFiles;
  const rows = await store.db
    .select({ path, fault })
    .from(indexedFiles)
    .where(and(eq(projectId, project.id), isNotNull(fault)))
    .orderBy(path);
  return rows.map((row) => ({ path: row.path, message: row.fault ?? '' }));
}
