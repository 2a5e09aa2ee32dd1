import { statSync } from 'node:fs';
import { join } from 'node:path';
import { addCheckpoint, type Checkpoint } from '../../system/git/checkpoints/checkpoints.ts';
import { asWorktree, checkpointNow, leftRef, putBack } from '../../system/git/checkpoints/snapshot.ts';
import { returnToBranch } from '../../system/git/commit.ts';
import { type Checkout, git, splitNul } from '../../system/git/run.ts';
import type { Site } from '../jobs/site.ts';
import { checkoutOf } from '../jobs/types.ts';
import { allFilesOf } from '../workspaces/all-files.ts';
import { hasSameFiles, stateOf } from './steps.ts';

/**
 * Puts each of a job's worktrees as it was at `to`. Gives the checkpoint of what was there, and that of any files which
 * this has stopped ignoring.
 */
export async function goBack(sites: Site[], present: Checkpoint, to: Checkpoint, label: string) {
  const [{ job }, files] = [sites[0] as Site, allFilesOf(sites[0] as Site)];
  const save = async (why: string) => (await checkpointNow(files, job.id, why)).at(-1) as Checkpoint;
  async function leave(last: Checkpoint): Promise<void> {
    // Noted first, so that after a crash the next undo goes the same way.
    await addCheckpoint(asWorktree(files), job.id, last, { ...to, label });
    for (const site of sites) await putBack(site.workplace, stateOf(to, site.job));
  }
  let hasIgnored = false;
  for (const { job: part, workplace } of sites) {
    await returnToBranch(workplace, checkoutOf(part).branch, leftRef(job.id));
    if (await stageIgnored(workplace, stateOf(present, part).tree, stateOf(to, part).tree)) hasIgnored = true;
  }
  const from = hasIgnored ? await save('with its ignored files') : present;
  await leave(from);

  // What is no longer ignored, such as a .env, was not there then, and must not be committed now.
  const aside = await save('with files that were ignored');
  if (hasSameFiles(aside, to)) return { from };
  await leave(aside);
  return { from, aside };
}

/** A file that has come to be ignored is in no later checkpoint, and is about to be overwritten. */
async function stageIgnored(worktree: Checkout, present: string, to: string): Promise<boolean> {
  const returning = splitNul(
    await git(worktree, ['diff-tree', '-r', '-z', '--name-only', '--diff-filter=A', present, to]),
  );
  const ignored = returning.filter((path) => statSync(join(worktree.path, path), { throwIfNoEntry: false })?.isFile());
  if (ignored.length > 0)
    await git(worktree, ['update-index', '--add', '--replace', '-z', '--stdin'], { input: ignored.join('\0') });
  return ignored.length > 0;
}
