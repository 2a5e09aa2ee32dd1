// A project is known by its folder, so one that has moved must be found again.

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { eq, sql } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import { tryGit } from '../../system/git/run.ts';
import { commonFolder, findPrivateFolder } from '../../system/git/worktree.ts';
import { flush } from '../../system/home/durable.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Context } from '../context.ts';
import { followInCheckFolders, isCheckoutOf } from './check-checkouts.ts';
import { type Project, projects } from './tables.ts';

/** A git that was under way during a move makes the folders that it writes to again, and those are no project. */
function isThere(folder: string): boolean {
  if (!existsSync(folder)) return false;
  const gitFolder = basename(folder) === '.git' ? folder : join(folder, '.git');
  const isRemnant =
    statSync(gitFolder, { throwIfNoEntry: false })?.isDirectory() && !existsSync(join(gitFolder, 'HEAD'));
  return !(isRemnant && (gitFolder === folder || readdirSync(folder).length === 1));
}

/** The worktrees in muxcrew's home that the repository at `root` has a record of. */
function recordedWorktrees({ home }: Context, root: string): string[] {
  const folder = join(commonFolder(root), 'worktrees');
  return (existsSync(folder) ? readdirSync(folder) : [])
    .map((name) => join(folder, name))
    .filter((record) => existsSync(join(record, 'gitdir')))
    .map((record) => resolve(record, readFileSync(join(record, 'gitdir'), 'utf8').trim(), '..'))
    .filter((path) => isInside(path, home.worktrees) || isInside(path, home.checks));
}

/** The project that a repository was before it moved to `root`, going by the worktrees that it has a record of. */
export async function formerProject(context: Context, root: string, known: Project[]): Promise<Project | undefined> {
  const { home, store } = context;
  // One whose repository is still there was a linked worktree, and its jobs go on from that repository.
  const lost = known.filter(({ path, gitFolder }) => !isThere(path) && !(gitFolder && isThere(gitFolder)));
  if (lost.length === 0) return undefined;
  const paths = recordedWorktrees(context, root);
  const owners = await store.db.execute<{ id: string }>(
    sql`select project_id as id from checkouts where worktree = any(${sql.param(paths)}::text[])`,
  );
  const hasChecks = (project: Project) => paths.some((path) => isCheckoutOf(home, path, project));
  const found = lost.filter((one) => owners.some(({ id }) => id === one.id) || hasChecks(one));
  return found.length === 1 ? found[0] : undefined;
}

/** Points the other projects' `also` at the new folder. */
async function followInSettings({ config }: Context, from: string, to: string): Promise<void> {
  for (const [path, { also }] of Object.entries((await config.read()).projects ?? {})) {
    const moved = also?.map((one) => (resolve(path, one.replace(/^~(?=\/)/, homedir())) === from ? to : one));
    if (moved?.join() !== also?.join()) await config.write(['projects', path, 'also'], moved);
  }
}

/** Points a project, its settings and its jobs' worktrees at a new folder. It is safe to repeat. */
export function moveProject(context: Context, project: Project, to: string): Promise<Project> {
  return context.inWorktree('move a project', () => move(context, project, to));
}

async function move(context: Context, project: Project, to: string): Promise<Project> {
  const { store, config, environments } = context;
  if (isThere(project.path) && project.path !== to)
    throw new Refusal('conflict', `${project.path} is still there. Move or remove it first.`);
  const worktrees = project.inPlace ? [] : recordedWorktrees(context, to).filter(existsSync);
  if (worktrees.length > 0) await tryGit({ path: to, env: environments.plain }, ['worktree', 'repair', ...worktrees]);
  await flush(...worktrees.map((path) => join(path, '.git')));
  const [other] = await store.db.select().from(projects).where(eq(projects.path, to));
  const home = other ? {} : await config.read();
  const settings = home.projects?.[project.path];
  for (const [key, value] of Object.entries(settings ?? {}))
    if (!Object.hasOwn(home.projects?.[to] ?? {}, key)) await config.write(['projects', to, key], value);
  for (const [name, { channels }] of Object.entries(home.bots ?? {}))
    if (channels?.[project.path])
      await config.write(['bots', name, 'channels', to], channels[to] ?? channels[project.path]);

  await followInSettings(context, project.path, to);
  followInCheckFolders(context.home, project.path, to);

  return store.transact(async (tx) => {
    tx.emit({ jobId: null }, { type: 'project.added', path: to, inPlace: project.inPlace });
    // If the new folder has become a project of its own meanwhile, both stay, and the older one's jobs go on from there.
    const moved = { ...(!other && { path: to }), gitFolder: project.inPlace ? null : commonFolder(to) };
    await tx.db.update(projects).set(moved).where(eq(projects.id, project.id));
    return { ...project, ...moved, path: to };
  });
}

/**
 * Where a project's repository is. If its folder was a linked worktree and is gone, that is the main checkout, or the
 * repository itself if it is bare.
 */
export function folderOfProject({ path, gitFolder }: Project, worktree: string | null): string {
  if (isThere(path)) return path;
  const folder = gitFolder ?? (worktree && findPrivateFolder(worktree) ? commonFolder(worktree) : undefined);
  if (folder && isThere(folder)) return basename(folder) === '.git' ? dirname(folder) : folder;
  throw new Refusal(
    'missing',
    `The project's folder ${path} is gone. Put it back, or if you have moved it, run there: muxcrew project move ${path}`,
  );
}
