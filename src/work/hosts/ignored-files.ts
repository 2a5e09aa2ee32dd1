// The files of a worktree that git does not hold: results in ignored folders, and those that `.worktreeinclude` lists.
import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { RemoteMachine } from '../../core/hosts/remote-machine.ts';
import { asWorktree } from '../../system/git/checkpoints/snapshot.ts';
import { includedFiles } from '../../system/git/included.ts';
import { copiesIn, notMadeBySetUp } from '../../system/git/own-changes.ts';
import type { Checkout } from '../../system/git/run.ts';
import { archiveOf, isPlainPath, takeArchive } from '../../system/git/transfer/archives.ts';
import { isMisread } from '../../system/git/unsaved-files.ts';
import type { Site } from '../jobs/site.ts';

export const mayHaveCopies = ({ settings }: Site, host: string) => settings.include_on_hosts?.includes(host) ?? false;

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

/** Puts them under `top`, and gives their paths. */
export async function fetchIgnored(
  { worker }: RemoteMachine,
  { home, workplace }: Site,
  top = workplace.path,
): Promise<string[]> {
  const { answer: paths, stream } = await worker.open('readIgnored', { path: relative(home.root, workplace.path) });
  try {
    await takeArchive(stream, paths, top, home.root);
  } catch (error) {
    stream.destroy();
    throw worker.isOpen ? error : worker.explain(error);
  }
  return paths;
}
