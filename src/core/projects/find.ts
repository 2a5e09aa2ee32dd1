import { existsSync, realpathSync } from 'node:fs';
import { eq } from 'drizzle-orm';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import { findCheckoutRoot } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { commonFolder } from '../../system/git/worktree.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Context } from '../context.ts';
import { formerProject, moveProject } from './move.ts';
import { type Project, projects } from './tables.ts';

/** What a folder belongs to. A repository that has had no job yet has a `root` and no `project`. */
export interface FolderOwner {
  root: string | undefined;
  project: Project | undefined;
}

export async function locateFolder(context: Context, folder: string): Promise<FolderOwner> {
  const path = realFolder(folder);
  const root = findCheckoutRoot(path);
  const known = await context.store.db.select().from(projects);
  if (root && [context.home.worktrees, context.home.checks].some((folder) => isInside(root, folder)))
    return projectOfWorktree(context, root, known);
  // The innermost wins: a folder added in place may lie inside a repository, and a repository inside such a folder.
  const [project] = known
    .filter(
      (one) => one.path === root || (one.inPlace && isInside(path, one.path) && one.path.length > (root?.length ?? 0)),
    )
    .sort((a, b) => b.path.length - a.path.length);
  const moved = root && !project ? await formerProject(context, root, known) : undefined;
  return { root: project?.path ?? root, project: root && moved ? await moveProject(context, moved, root) : project };
}

/** The project of a folder. A repository becomes one here; any other folder has to be added by name. */
export async function requireProject(context: Context, folder: string): Promise<Project> {
  const { root, project } = await locateFolder(context, folder);
  if (project) return project;
  if (root) return registerProject(context, root, false);
  throw new Refusal(
    'conflict',
    `${folder} is not in a git repository. Go to one, or to make it one, run: muxcrew project add`,
  );
}

export function registerProject(
  { store }: Context,
  path: string,
  inPlace: boolean,
  isSpace?: boolean,
): Promise<Project> {
  const gitFolder = inPlace ? null : commonFolder(path);
  return store.transact(async (tx) => {
    const [project] = await tx.db
      .insert(projects)
      .values({ id: newId(), path, inPlace, isSpace, gitFolder })
      .onConflictDoUpdate({ target: projects.path, set: { inPlace, isSpace, gitFolder } })
      .returning();
    tx.emit({ jobId: null }, { type: 'project.added', path, inPlace });
    return project as Project;
  });
}

export async function getProject(db: Db, id: string): Promise<Project> {
  const [project] = await db.select().from(projects).where(eq(projects.id, id));
  return project as Project;
}

export function realFolder(folder: string): string {
  if (!existsSync(folder)) throw new Refusal('missing', `There is no folder ${folder}.`);
  return realpathSync.native(folder);
}

/** Someone who works in a job's worktree means the project that it is of. */
async function projectOfWorktree({ environments }: Context, path: string, known: Project[]): Promise<FolderOwner> {
  const listing = await git({ path, env: environments.plain }, ['worktree', 'list', '--porcelain', '-z']);
  const project = known.find((one) => listing.split('\0').includes(`worktree ${one.path}`));
  return { root: project?.path, project };
}
