// The files of a worktree that git does not hold: results in ignored folders, and those that `.worktreeinclude` lists.

import { statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { Context } from '../../../core/context.ts';
import type { RemoteMachine } from '../../../core/hosts/remote-machine.ts';
import { asWorktree } from '../../../system/git/checkpoints/snapshot.ts';
import { hooksPath } from '../../../system/git/hooks.ts';
import { includedFiles, whichAreIgnored } from '../../../system/git/included.ts';
import { copiesIn, notMadeBySetUp } from '../../../system/git/own-changes.ts';
import type { Checkout } from '../../../system/git/run.ts';
import { archiveOf, isPlainPath, takeArchive } from '../../../system/git/transfer/archives.ts';
import { isMisread, TOOL_FOLDER } from '../../../system/git/unsaved-files.ts';
import { isInside } from '../../../system/home/inside.ts';
import { repositoryOf, spansRepositories } from '../../jobs/parts.ts';
import type { Site } from '../../jobs/site.ts';
import { warnOnJob } from '../../jobs/write.ts';
import { FROM_HOST, keptFolder } from '../../workspaces/kept-files.ts';

/** For a job that moves. Any that `.worktreeinclude` lists stay here, whoever has written them. */
export async function sendIgnored({ worker }: RemoteMachine, { home, repo, workplace }: Site): Promise<void> {
  const found = (await notMadeBySetUp(asWorktree(workplace))).filter((path) => isPlainPath(path) && !isMisread(path));
  if (found.length === 0) return;
  const listed = await Promise.all([includedFiles(repo), includedFiles(workplace, repo.path)]);
  const withheld = new Set([...listed.flat(), ...copiesIn(asWorktree(workplace))]);
  const paths = found.filter((path) => !withheld.has(path));
  const archive = await archiveOf(workplace.path, paths);
  if (archive) await worker.call('putFiles', { top: relative(home.root, workplace.path), paths }, archive);
}

/** The caller has made sure that the host may have them. */
export async function sendCopies({ worker }: RemoteMachine, { home, repo }: Site, worktree: Checkout): Promise<void> {
  // From the checkout, since an agent could have made a link of the worktree's copy.
  const paths = copiesIn(asWorktree(worktree)).filter((path) =>
    statSync(join(repo.path, path), { throwIfNoEntry: false })?.isFile(),
  );
  const archive = await archiveOf(repo.path, paths, { followsLinks: true });
  if (archive)
    await worker.call('putFiles', { top: relative(home.root, worktree.path), paths, areCopies: true }, archive);
}

/**
 * Puts them into the worktree here. Any that would change the work, or could be run by a hook or a package manager
 * without having been in a diff, is kept apart. With `isApart` all are.
 */
export async function fetchIgnored(
  context: Context,
  { worker }: RemoteMachine,
  site: Site,
  { isApart = false } = {},
): Promise<void> {
  const { job, home, workplace } = site;
  const apart = join(
    keptFolder(home, job.id),
    FROM_HOST + worker.host,
    spansRepositories(job) ? repositoryOf(job) : '',
  );
  const { answer: paths, stream } = await worker.open('readIgnored', { path: relative(home.root, workplace.path) });
  const harmless = new Set(isApart ? [] : await whichAreHarmless(site, paths));
  try {
    await takeArchive(stream, paths, (path) => (harmless.has(path) ? workplace.path : apart), home.root);
  } catch (error) {
    stream.destroy();
    throw worker.isOpen ? error : worker.explain(error);
  }
  if (harmless.size < paths.length)
    await warnOnJob(context, job.id, `Ignored files that it had on ${worker.host} are in ${apart}`);
}

async function whichAreHarmless(site: Site, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const [ignored, hooks] = await Promise.all([whichAreIgnored(site.workplace, paths), hooksPath(site.repo)]);
  return ignored.filter(
    (path) =>
      !TOOL_FOLDER.test(path) &&
      !(hooks && isInside(join(site.workplace.path, path), resolve(site.workplace.path, hooks.replace(/\/_$/, '')))),
  );
}
