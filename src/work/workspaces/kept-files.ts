// A job's results may lie in an ignored folder, which no ref holds. They are moved out before its worktree is removed.

import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Context } from '../../core/context.ts';
import { type BytePath, fileAt, readable, toBytePath } from '../../system/git/checkpoints/byte-paths.ts';
import { asWorktree } from '../../system/git/checkpoints/snapshot.ts';
import { notMadeBySetUp } from '../../system/git/own-changes.ts';
import { git, splitNul } from '../../system/git/run.ts';
import { isMisread } from '../../system/git/unsaved-files.ts';
import type { Home } from '../../system/home/paths.ts';
import { removeFolder } from '../../system/home/remove.ts';
import { repositoryOf, spansRepositories } from '../jobs/parts.ts';
import type { Site } from '../jobs/site.ts';
import type { Job } from '../jobs/types.ts';
import { namesIn } from './folder-names.ts';

/** A larger file is kept without a look at whether the check makes it too. */
const LARGEST_COMPARED_BYTES = 100_000_000;

/** With a host's name after it, a folder in a job's kept files. */
export const FROM_HOST = 'from-host-';

export const keptFolder = (home: Home, jobId: string) => join(home.kept, jobId);

/** A job over several repositories has a folder in it for each. */
const keptFolderOf = (home: Home, part: Job) =>
  join(keptFolder(home, part.id), spansRepositories(part) ? repositoryOf(part) : '');

/** The files in a job's worktree that its snapshot lacks, and that neither the set-up nor a check has made. */
export async function unsavedFiles({ home }: Context, { job, workplace }: Site): Promise<string[]> {
  const [own, tracked] = await Promise.all([
    notMadeBySetUp(asWorktree(workplace)),
    git(workplace, ['ls-files', '-z', '-v']),
  ]);
  // git has been told not to look at these.
  const overlooked = splitNul(tracked).flatMap((entry) => (/^[a-zS] /.test(entry) ? entry.slice(2) : []));
  const checkouts = checkoutsOfChecks(home, job.projectId);
  const isMadeByCheck = (path: string) => checkouts.some((one) => areSame(join(one, path), join(workplace.path, path)));
  return [...own, ...overlooked.filter((path) => existsSync(join(workplace.path, path)))].filter(
    (path) => !isMadeByCheck(path),
  );
}

function checkoutsOfChecks({ checks }: Home, projectId: string): string[] {
  return namesIn(checks)
    .map((name) => name.startsWith(`${projectId}-`) && join(checks, name, 'place'))
    .flatMap((file) => (file && existsSync(file) ? readFileSync(file, 'utf8') : []));
}

function areSame(one: string, other: string): boolean {
  try {
    const [size, otherSize] = [one, other].map((file) => lstatSync(file).size);
    return (
      size === otherSize && Number(size) <= LARGEST_COMPARED_BYTES && readFileSync(one).equals(readFileSync(other))
    );
  } catch {
    // There is no such file, or a check is being laid out there just now.
    return false;
  }
}

/** Moves them by renaming, so that each is in one place or the other at any moment. */
export async function keepFiles(context: Context, site: Site): Promise<void> {
  await moveFiles(await unsavedFiles(context, site), site.workplace.path, keptFolderOf(context.home, site.job));
}

/** For a worktree whose repository no longer knows it, so that it is the only copy of all that is in it. */
export async function keepWholeFolder({ home }: Context, { job, workplace }: Site): Promise<void> {
  const names = filesUnder(workplace.path).filter((name) => name !== '.git');
  await moveFiles(names, workplace.path, keptFolderOf(home, job));
}

export async function bringFilesBack({ home }: Context, { job, workplace }: Site): Promise<void> {
  const folder = keptFolderOf(home, job);
  if (!existsSync(folder)) return;
  // What a host had when it returned is no part of the job.
  const isOwn = (path: string) => !path.startsWith(FROM_HOST);
  await moveFiles(filesUnder(folder).filter(isOwn), folder, workplace.path);
  for (const name of namesIn(folder).filter(isOwn)) await removeFolder(join(folder, name));
  if (namesIn(folder).length === 0) await removeFolder(folder);
  if (namesIn(keptFolder(home, job.id)).length === 0) await removeFolder(keptFolder(home, job.id));
}

function filesUnder(top: string, folder = ''): string[] {
  return readdirSync(join(top, folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() && !isMisread(entry.name)
      ? filesUnder(top, join(folder, entry.name))
      : join(folder, entry.name),
  );
}

async function moveFiles(paths: string[], from: string, to: string): Promise<void> {
  for (const path of new Set(paths.flatMap((one) => namesOnDisk(from, one)))) {
    await mkdir(fileAt(to, dirname(path)), { recursive: true });
    await rename(fileAt(from, path), fileAt(to, path));
  }
}

/** Several names that are not UTF-8 can read as the same text. */
function namesOnDisk(top: string, path: string): BytePath[] {
  if (!isMisread(path)) return [toBytePath(path)];
  return namesOnDisk(top, dirname(path)).flatMap((folder) =>
    readdirSync(fileAt(top, folder), 'latin1').flatMap((name) =>
      readable(name) === basename(path) ? join(folder, name) : [],
    ),
  );
}
