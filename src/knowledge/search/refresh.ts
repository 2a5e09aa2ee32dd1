import { setTimeout as sleep } from 'node:timers/promises';
import { eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { readersFor } from '../../core/plugins/hooks.ts';
import { realFolder } from '../../core/projects/find.ts';
import { resolveSettings } from '../../core/projects/settings.ts';
import { surveyForReading } from '../../core/projects/survey.ts';
import type { Project } from '../../core/projects/tables.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import type { SearchContext } from './indexer.ts';
import { headOf } from './listing.ts';
import { type IndexState, indexes } from './tables.ts';

/** Up to this many files, a scan is quick enough to go before every answer. */
const SMALL = 2000;
/** Searches come in bursts, and a scan would slow the next one. */
const RESCAN_MS = 2000;
const rescans = new Map<string, NodeJS.Timeout>();

export async function indexOf(db: Db, projectId: string): Promise<IndexState | undefined> {
  return (await db.select().from(indexes).where(eq(indexes.projectId, projectId)))[0];
}

export async function isBehind({ environments }: Context, { path }: Project, state: IndexState): Promise<boolean> {
  const { branch, commit } = await headOf({ path, env: environments.plain });
  return branch !== state.branch || commit !== state.commit || state.chunks < 0;
}

/** Gives how many files had changed. */
export async function scanProject(context: SearchContext, project: Project, afresh = false): Promise<number> {
  const { id: projectId, path, isSpace } = project;
  const folder = { path: realFolder(path), env: context.environments.plain };
  const [home, survey] = await Promise.all([context.config.current(), surveyForReading(path)]);
  const { never_write: neverWrite } = resolveSettings(project, { home, survey, isTrusted: false, overrides: {} });
  const changed = await context.indexer.call('scan', {
    projectId,
    folder,
    isSpace,
    neverWrite,
    afresh,
    readers: await readersFor(context, project),
  });
  if (changed > 0) await context.store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'index.changed' }));
  return changed;
}

/** Never fails: without vectors, words still work. The reason is kept for the answers to name. */
export async function embedProject(
  { indexer, config }: SearchContext,
  projectId: string,
  mayDownload: boolean,
): Promise<void> {
  if ((await config.current()).search_by_meaning === false) return;
  try {
    await indexer.call('embed', { projectId, model: indexer.model, mayDownload });
    indexer.faults.delete(projectId);
  } catch (error) {
    if (mayDownload) indexer.faults.set(projectId, messageOf(error));
  }
}

/** An index that is fit to answer from. A large one whose HEAD has not moved is scanned afterwards. */
export async function freshIndex(context: SearchContext, project: Project): Promise<IndexState> {
  const { db } = context.store;
  const state = await indexOf(db, project.id);
  if (state && state.files > SMALL && !(await isBehind(context, project, state))) {
    clearTimeout(rescans.get(project.id));
    rescans.set(project.id, setTimeout(() => void refreshQuietly(context, project), RESCAN_MS).unref());
    return state;
  }
  await scanProject(context, project);
  return (await indexOf(db, project.id)) as IndexState;
}

export async function refreshQuietly(context: SearchContext, project: Project): Promise<void> {
  try {
    await scanProject(context, project);
    await embedProject(context, project.id, false);
  } catch (error) {
    context.log.warn({ project: project.path, error: messageOf(error) }, 'cannot refresh its index');
  }
}

/** Waits a while for the vectors, and tells whether their work has ended. If not, it goes on. */
export async function awaitVectors(context: SearchContext, projectId: string, patienceMs: number): Promise<boolean> {
  const over = new AbortController();
  // A download that has failed is only tried again by `muxcrew index`.
  const work = embedProject(context, projectId, !context.indexer.faults.has(projectId));
  const patience = sleep(patienceMs, false, { signal: over.signal }).catch(() => false);
  return Promise.race([work.then(() => true), patience]).finally(() => over.abort());
}
