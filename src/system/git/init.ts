import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../../lib/refusal.ts';
import { commitIndex } from './commit.ts';
import { hooksFolder } from './hooks.ts';
import { findCheckoutRoot } from './repository.ts';
import { type Checkout, git, splitNul } from './run.ts';

/** The files that a first commit of this folder would hold. Writes nothing in the folder. */
export async function previewFirstCommit(folder: Checkout): Promise<string[]> {
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  if (findCheckoutRoot(folder.path)) return splitNul(await git(folder, listing));
  const scratch = mkdtempSync(join(tmpdir(), 'muxcrew-preview-'));
  try {
    await git({ ...folder, path: scratch }, ['init', '--quiet', '--bare']);
    return splitNul(await git(folder, [`--git-dir=${scratch}`, '--work-tree=.', ...listing]));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Makes the folder a repository, if it is none, and commits its files. */
export async function makeFirstCommit(folder: Checkout, timeoutMs: number): Promise<void> {
  await git(folder, ['init', '--quiet']);
  await git(folder, ['add', '--all']);
  if (!(await git(folder, ['ls-files']))) {
    throw new Refusal('conflict', `${folder.path} has no file to commit. Add one, such as a README, and try again.`);
  }
  const { exitCode, output } = await commitIndex(folder, {
    hooks: await hooksFolder(folder, folder),
    message: 'First commit',
    timeoutMs,
  });
  if (exitCode !== 0) throw new Refusal('conflict', `The first commit failed:\n${output}`);
}
