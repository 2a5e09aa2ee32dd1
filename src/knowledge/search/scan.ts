import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { and, eq, sql } from 'drizzle-orm';
import { MOST_FILES } from '../../core/projects/files.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { megabytes } from '../../lib/text/quantities.ts';
import type { Db } from '../../system/db/store.ts';
import { readerFor } from '../documents/formats.ts';
import { languageOf } from './code/languages.ts';
import { linkFiles } from './code/link.ts';
import { faultOfParsers } from './code/parsers.ts';
import { headOf, type Listed, listIndexable } from './listing.ts';
import type { Report, Source } from './protocol.ts';
import { contentOf, largestOf, NOTHING } from './read.ts';
import { forgetFiles, type ReadFile, storeFiles } from './store.ts';
import { chunks, indexedFiles, indexes } from './tables.ts';

const CHUNKS_AT_ONCE = 300;

/** Brings a project's files, symbols and words up to date. Gives how many files had changed. */
export async function scan(db: Db, source: Source, report: Report): Promise<number> {
  const { projectId, folder } = source;
  const ofProject = eq(indexedFiles.projectId, projectId);
  const { path, stamp, digest } = indexedFiles;
  // HEAD comes first: should it move meanwhile, the index looks behind and is scanned again.
  const head = await headOf(folder);
  const [{ files, count }, rows, [before]] = await Promise.all([
    listIndexable(folder, source.neverWrite, source.isSpace),
    db.select({ path, stamp, digest }).from(indexedFiles).where(ofProject),
    db.select().from(indexes).where(eq(indexes.projectId, projectId)),
  ]);
  const known = new Map(rows.map((row) => [row.path, row]));
  const touched = files.filter((file) => source.afresh || known.get(file.path)?.stamp !== file.stamp);
  const present = new Set(files.map((file) => file.path));
  const gone = [...known.keys()].filter((one) => !present.has(one));
  if (touched.length + gone.length > 0)
    await db.update(indexes).set({ chunks: -1 }).where(eq(indexes.projectId, projectId));

  await forgetFiles(db, projectId, gone);
  let [batch, changed]: [ReadFile[], number] = [[], gone.length];
  let storing = Promise.resolve();
  for (const [done, file] of touched.entries()) {
    report({ phase: 'files', done, total: touched.length });
    const read = await readOne(source, file, source.afresh ? undefined : known.get(file.path)?.digest);
    if (read) changed++;
    if (read) batch.push(read);
    else
      await db
        .update(indexedFiles)
        .set({ stamp: file.stamp })
        .where(and(ofProject, eq(path, file.path)));
    const isFull = batch.reduce((sum, one) => sum + one.chunks.length + 1, 0) >= CHUNKS_AT_ONCE;
    if (batch.length === 0 || (!isFull && done < touched.length - 1)) continue;
    // Postgres works on one batch while the next is parsed.
    await storing;
    storing = storeOrNote(db, projectId, batch);
    storing.catch(() => {});
    batch = [];
  }
  await storing;

  // A count of -1 is left by a scan that was cut short.
  const isStale = touched.length + gone.length > 0 || !before || before.chunks < 0;
  const sizes = isStale ? await settle(db, source) : before;
  const overflow = count > MOST_FILES ? `Only the first ${MOST_FILES} of ${count} files are indexed.` : undefined;
  const warning = overflow ?? (touched.length > 0 ? faultOfParsers(languagesOf(files)) : before?.warning);
  const state = { ...sizes, projectId, ...head, warning: warning ?? null, scannedAt: new Date() };
  await db.insert(indexes).values(state).onConflictDoUpdate({ target: indexes.projectId, set: state });
  return changed;
}

/** Undefined if its content is as it was. One bad file never stops the rest. */
async function readOne(
  { folder, isSpace, readers }: Source,
  { path, size, stamp }: Listed,
  knownDigest?: string,
): Promise<ReadFile | undefined> {
  try {
    const largest = largestOf(path, isSpace, readerFor(path, readers));
    if (size > largest) throw new Refusal('invalid', `${path} is over the limit of ${megabytes(largest)}.`);
    const bytes = await readFile(join(folder.path, path));
    const digest = createHash('sha256').update(bytes).digest('hex');
    return digest === knownDigest
      ? undefined
      : { path, stamp, digest, ...(await contentOf(path, bytes, isSpace, readerFor(path, readers))) };
  } catch (error) {
    const fault = error instanceof Refusal ? error.message : `${path} cannot be read: ${messageOf(error)}`;
    return { ...NOTHING, path, stamp, digest: '', fault };
  }
}

async function storeOrNote(db: Db, projectId: string, files: ReadFile[]): Promise<void> {
  try {
    await storeFiles(db, projectId, files);
  } catch {
    for (const file of files)
      await storeFiles(db, projectId, [file]).catch((error) =>
        storeFiles(db, projectId, [
          { ...file, ...NOTHING, digest: '', fault: `${file.path} cannot be stored: ${messageOf(error)}` },
        ]),
      );
  }
}

const languagesOf = (files: Listed[]) => [...new Set(files.flatMap(({ path }) => languageOf(path) ?? []))];

async function settle(db: Db, { projectId, folder }: Source) {
  const files = await linkFiles(db, projectId, folder.path);
  // Until this is done, every query reads all new entries one by one.
  await db.execute(sql`select gin_clean_pending_list('chunks_by_words')`);
  return { files, chunks: await db.$count(chunks, eq(chunks.projectId, projectId)) };
}

/** A passage that no file has had for a week will hardly come back. */
export async function prunePassages(db: Db): Promise<void> {
  await db.execute(
    sql`delete from passages where used_at < now() - interval '7 days' and not exists (select from chunks where passage = digest)`,
  );
}
