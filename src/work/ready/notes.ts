// Each ready worktree has a note in the home from before it is made, so that a later daemon can remove it.
import { existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { and, eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { withPlaces } from '../../core/hosts/places.ts';
import { getProject } from '../../core/projects/find.ts';
import { readIfFile } from '../../lib/read-if-file.ts';
import { messageOf } from '../../lib/refusal.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { DAY_MS } from '../../lib/time/periods.ts';
import { findPrivateFolder, isReady, removeWorktree } from '../../system/git/worktree.ts';
import { replaceFile } from '../../system/home/durable.ts';
import type { Environment } from '../../system/process/environment.ts';
import { hasBranch } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { namesIn } from '../workspaces/folder-names.ts';
import type { Order } from './ahead/order.ts';
import { runAhead } from './run-ahead.ts';

interface Note {
  projectId: string;
  /** Set once its set-up may have begun. */
  teardown?: Order;
}

export function noteReady({ home }: Context, id: string, note: Note): void {
  mkdirSync(home.ready, { recursive: true, mode: 0o700 });
  replaceFile(join(home.ready, id), JSON.stringify(note));
}

export function forgetReady({ home, ready }: Context, id: string): void {
  ready.delete(id);
  rmSync(join(home.ready, id), { force: true });
}

const readNote = ({ home }: Context, id: string) =>
  parseObject(String(readIfFile(join(home.ready, id)))) as Note | undefined;

/** Lists those that an earlier daemon has left, as fit for nothing. A job with such an id then tears its own down first. */
export function listLeftovers(context: Context): void {
  for (const id of namesIn(context.home.ready).filter((name) => !context.ready.has(name))) {
    const path = join(context.home.worktrees, id);
    const projectId = readNote(context, id)?.projectId;
    const remove = () =>
      context.inWorktree(path, () => removeNoted(context, id).finally(() => context.ready.delete(id)));
    if (projectId)
      context.ready.set(id, { projectId, path, port: 0, conditions: '', env: {}, commit: '', promisedAt: 0, remove });
    else forgetReady(context, id);
  }
}

/** Tears it down and deletes it, unless it has become a job's. The caller holds its lock. */
export async function removeNoted(context: Context, id: string, given?: Environment): Promise<void> {
  const { home, store, environments, log } = context;
  const path = join(home.worktrees, id);
  const note = readNote(context, id);
  const project = note && (await getProject(store.db, note.projectId));
  // Without its link to the repository, nothing tells whether the job has worked there.
  const mayBeJobs = !findPrivateFolder(path) && (await store.db.$count(jobs, and(eq(jobs.id, id), hasBranch))) > 0;
  if (!project || isReady(path) || mayBeJobs) return forgetReady(context, id);
  // It is listed again when the project has been found.
  if (!existsSync(project.path) && Date.now() - statSync(join(home.ready, id)).mtimeMs < DAY_MS) return;
  if (note.teardown && existsSync(path)) {
    const env = given ?? (await environments.in(project.path));
    const order = withPlaces(note.teardown, [], [[note.teardown.isolation.checkouts[0], project.path]]);
    const { fault } = await runAhead(context, id, order, env).catch((error) => ({ fault: messageOf(error) }));
    if (fault) log.warn({ id, error: fault }, 'the teardown of a ready worktree failed');
  }
  await removeWorktree({ path: project.path, env: environments.plain }, path);
  forgetReady(context, id);
}
