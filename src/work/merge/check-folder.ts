// A check runs in a checkout that is made anew for it, so that it sees the commit and nothing that anyone left behind.
// A project's check folders are numbered and used again, since some build caches hold only for the same path.

import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { checkoutNotes, othersIn } from '../../core/projects/check-checkouts.ts';
import { findNeighbours, linkNeighbours, worktreesIn } from '../../core/projects/neighbours.ts';
import { findUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import type { Db } from '../../system/db/store.ts';
import type { Checkout } from '../../system/git/run.ts';
import { addWorktree, privateFolder, removeWorktree } from '../../system/git/worktree.ts';
import { replaceWorkFile } from '../../system/home/durable.ts';
import { resolveLinks } from '../../system/home/paths.ts';
import { removeFolder } from '../../system/home/remove.ts';
import type { TaskSite } from '../jobs/site.ts';
import { warnOnJob } from '../jobs/write.ts';
import { namesIn } from '../workspaces/folder-names.ts';
import { prepareWorktree } from '../workspaces/prepare-worktree.ts';
import { checkOutUnapproved } from '../workspaces/sandbox.ts';
import { copyOf } from '../workspaces/worktree.ts';

/** Kept for the project's merge queue, so that no other check comes between a merge's check and its commit. */
export const MERGE_SLOT = 0;

/** What Cargo builds of the registry's crates is named by their content. */
const CARGO_CACHE = ['.rustc_info.json', 'CACHEDIR.TAG', 'debug/.fingerprint', 'debug/build', 'debug/deps'];
/** Removes the project's own crates from that cache. A Cargo that is too old for it builds everything anew. */
const FORGET_OWN_CRATES = '{ cargo clean --workspace --quiet 2>/dev/null || rm -rf target; }';

export type CheckFolder = ReturnType<typeof checkFolder>;

export function checkFolder({ home }: Context, projectId: string, slot: number) {
  const root = join(home.checks, `${projectId}-${slot}`);
  return {
    root,
    /** Holds the checkout, and the links to its neighbours. */
    files: join(root, `check-${basename(root)}`),
    temporary: join(root, 'tmp'),
    cargoCache: join(root, 'cargo'),
    ...checkoutNotes(root),
    /** Holds the key of what has been set up there. */
    stamp: join(root, 'set-up'),
    /** Is there for as long as the checkout is as a set-up that ran ahead has left it. */
    untouched: join(root, 'untouched'),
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

/** A repository's commit, to be checked out. */
export interface Source {
  site: TaskSite;
  commit: string;
}

/**
 * Deletes all that is in the folder, and checks out the first source there, with any others beside it. The caller holds
 * the folder's lock. It gives the checkouts' paths, and the first one's set-up.
 */
export async function fillCheckFolder(context: Context, folder: CheckFolder, sources: [Source, ...Source[]]) {
  const [{ site }] = sources;
  const look = async (one: Source) => ({
    ...one,
    path: one.site.repo.path,
    neighbours: await findNeighbours(one.site.repo, one.commit),
  });
  const [found] = await Promise.all([
    Promise.all(sources.map(look)),
    emptyCheckFolder(
      site.repo,
      folder,
      sources.slice(1).map((one) => one.site.repo.path),
    ),
  ]);
  const paths = worktreesIn(folder.files, found);
  const all = found.map((one, index) => ({ ...one, checkout: one.path, worktree: paths[index] as string }));
  const [path = ''] = paths;
  mkdirSync(folder.temporary, { recursive: true, mode: 0o700 });
  replaceWorkFile(folder.place, path);
  if (all.length > 1)
    replaceWorkFile(folder.others, JSON.stringify(all.slice(1).map(({ site, worktree }) => copyOf(site, worktree))));
  for (const { site, commit, worktree } of all) {
    await addWorktree(site.repo, worktree, ['--detach', commit]);
    // git makes a worktree as sparse as the checkout, and a fresh clone has every file.
    rmSync(join(privateFolder(worktree), 'info', 'sparse-checkout'), { force: true });
    await checkOutUnapproved(site, worktree);
  }
  for (const one of all)
    linkNeighbours(
      folder.files,
      one,
      one.neighbours,
      all.filter((other) => other !== one),
    );
  for (const { site, worktree } of all)
    await prepareWorktree(site, { ...site.repo, path: worktree }, (text) => warnOnJob(context, site.job.id, text));
  const target = join(path, 'target');
  const isCargo = existsSync(join(path, 'Cargo.toml')) && !existsSync(target);
  if (isCargo) moveCargoCache(folder.cargoCache, target);
  const setup = [isCargo && existsSync(target) && FORGET_OWN_CRATES, site.settings.setup].filter(Boolean).join(' && ');
  return { path, paths, setup };
}

/** `next` are the other repositories that are about to be checked out there. */
export async function emptyCheckFolder(repo: Checkout, folder: CheckFolder, next: string[] = []): Promise<void> {
  for (const note of [folder.stamp, folder.untouched]) rmSync(note, { force: true });
  const path = readIfThere(folder.place);
  if (path) {
    moveCargoCache(join(path, 'target'), folder.cargoCache);
    await removeWorktree(repo, path);
  }
  // Cargo goes by the files' times, so it would take its build of a job's copy for one of the person's older checkout.
  if (othersIn(folder.root).some(({ checkout }) => !next.includes(checkout))) await removeFolder(folder.cargoCache);
  // A repository that is gone must not hold up this one's checks.
  for (const { checkout, worktree } of othersIn(folder.root))
    if (existsSync(checkout)) await removeWorktree({ ...repo, path: checkout }, worktree);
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
