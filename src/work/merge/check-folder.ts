// A check runs in a checkout that is made anew for it, so that it sees the commit and nothing that anyone left behind.
// A project's check folders are numbered and used again, since some build caches hold only for the same path.

import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { findNeighbours, linkNeighbours, worktreeIn } from '../../core/projects/neighbours.ts';
import { findUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import type { Db } from '../../system/db/store.ts';
import type { Checkout } from '../../system/git/run.ts';
import { addWorktree, checkOut, privateFolder, removeWorktree } from '../../system/git/worktree.ts';
import { replaceWorkFile } from '../../system/home/durable.ts';
import { resolveLinks } from '../../system/home/paths.ts';
import { removeFolder } from '../../system/home/remove.ts';
import type { TaskSite } from '../jobs/site.ts';
import { namesIn } from '../workspaces/folder-names.ts';
import { prepareWorktree } from '../workspaces/prepare-worktree.ts';

/** Kept for the project's merge queue, so that no other check comes between a merge's check and its commit. */
export const MERGE_SLOT = 0;

/** What Cargo builds of the registry's crates is named by their content. */
const CARGO_CACHE = ['.rustc_info.json', 'CACHEDIR.TAG', 'debug/.fingerprint', 'debug/build', 'debug/deps'];
/** Removes the project's own crates from that cache. A Cargo that is too old for it builds everything anew. */
export const FORGET_OWN_CRATES = '{ cargo clean --workspace --quiet 2>/dev/null || rm -rf target; }';

export type CheckFolder = ReturnType<typeof checkFolder>;

export function checkFolder({ home }: Context, projectId: string, slot: number) {
  const root = join(home.checks, `${projectId}-${slot}`);
  return {
    root,
    /** Holds the checkout, and the links to its neighbours. */
    files: join(root, `check-${basename(root)}`),
    temporary: join(root, 'tmp'),
    cargoCache: join(root, 'cargo'),
    /** Holds the checkout's path. */
    place: join(root, 'place'),
    /** Holds the key of what has been set up there. */
    stamp: join(root, 'set-up'),
  };
}

/** The numbers of the folders that runs have now, or are about to. */
export async function slotsInUse(db: Db, projectId: string): Promise<number[]> {
  const unended = await findUnended(db, eq(runs.projectId, projectId));
  return unended.flatMap(({ input }) => (input as { slot?: number } | null)?.slot ?? []);
}

const readIfThere = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined);

/** The folder's checkout, if the set-up with this key has succeeded there. */
export function setUpCheckout(folder: CheckFolder, key: string): string | undefined {
  return readIfThere(folder.stamp) === key ? readIfThere(folder.place) : undefined;
}

/** Deletes all that is in the folder, and checks a commit out there. The caller holds the folder's lock. */
export async function fillCheckFolder(context: Context, site: TaskSite, folder: CheckFolder, commit: string) {
  const { repo } = site;
  const [neighbours] = await Promise.all([findNeighbours(repo, commit), emptyCheckFolder(repo, folder)]);
  const worktree: Checkout = { ...repo, path: worktreeIn(folder.files, repo.path, neighbours) };
  mkdirSync(folder.temporary, { recursive: true, mode: 0o700 });
  replaceWorkFile(folder.place, worktree.path);
  await addWorktree(repo, worktree.path, ['--detach', commit]);
  // git makes a worktree as sparse as the checkout, and a fresh clone has every file.
  rmSync(join(privateFolder(worktree.path), 'info', 'sparse-checkout'), { force: true });
  await checkOut(worktree);
  linkNeighbours(folder.files, worktree.path, repo.path, neighbours);
  await prepareWorktree(context, site, worktree);
  const target = join(worktree.path, 'target');
  const isCargo = existsSync(join(worktree.path, 'Cargo.toml')) && !existsSync(target);
  if (isCargo) moveCargoCache(folder.cargoCache, target);
  return { worktree, hasCargoCache: isCargo && existsSync(target) };
}

export async function emptyCheckFolder(repo: Checkout, folder: CheckFolder): Promise<void> {
  rmSync(folder.stamp, { force: true });
  const path = readIfThere(folder.place);
  if (path) {
    moveCargoCache(join(path, 'target'), folder.cargoCache);
    await removeWorktree(repo, path);
  }
  // A build may have written beside its checkout.
  const entries = namesIn(folder.root).map((name) => join(folder.root, name));
  await Promise.all(entries.filter((entry) => entry !== folder.cargoCache).map(removeFolder));
}

function moveCargoCache(from: string, to: string): void {
  // A check may have left a link there, to a folder of the person's.
  const mark = join(from, 'debug', '.fingerprint');
  if (!existsSync(mark) || resolveLinks(mark) !== mark) return;
  rmSync(to, { recursive: true, force: true });
  mkdirSync(join(to, 'debug'), { recursive: true });
  for (const name of CARGO_CACHE) if (existsSync(join(from, name))) renameSync(join(from, name), join(to, name));
}
