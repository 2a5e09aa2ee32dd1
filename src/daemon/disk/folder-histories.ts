// The checkpoints of a job that edited in place hold the only copy of what it overwrote. gc treats them as kept files.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { dropSnapshots } from '../../automation/members/snapshots.ts';
import type { Context } from '../../core/context.ts';
import { checkpointRefs } from '../../system/git/checkpoints/checkpoints.ts';
import { git } from '../../system/git/run.ts';
import type { Home } from '../../system/home/paths.ts';
import { removeFolder } from '../../system/home/remove.ts';
import type { Job } from '../../work/jobs/types.ts';
import { historyFolder } from '../../work/workspaces/folder-history.ts';
import { namesIn } from '../../work/workspaces/folder-names.ts';

const bareRepo = ({ environments }: Context, path: string) => ({ path, env: { ...environments.plain, GIT_DIR: path } });
const jobsIn = (history: string) => namesIn(join(history, checkpointRefs('')));

export function jobsWithFolderHistory(home: Home): string[] {
  return namesIn(home.undo).flatMap((projectId) => jobsIn(historyFolder(home, projectId)));
}

/** The jobs of one folder share the files that are the same, and each counts them. */
export async function sizeOfFolderHistory(context: Context, job: Job): Promise<number> {
  const path = historyFolder(context.home, job.projectId);
  if (!jobsIn(path).includes(job.id)) return 0;
  const repo = bareRepo(context, path);
  return Number(await git(repo, ['rev-list', '--objects', '--disk-usage', `--glob=${checkpointRefs(job.id)}/*`]));
}

/** `isAlone` says that no other job of the project is at work, and so about to save a checkpoint. */
export async function dropFolderHistory(context: Context, job: Job, isAlone: boolean): Promise<void> {
  const path = historyFolder(context.home, job.projectId);
  if (!jobsIn(path).includes(job.id)) return;
  await context.store.transact((tx) => dropSnapshots(tx, job.id));
  rmSync(join(path, checkpointRefs(job.id)), { recursive: true });
  if (isAlone && jobsIn(path).length === 0) return removeFolder(path);
  await git(bareRepo(context, path), ['prune', `--expire=${isAlone ? 'now' : '1.day.ago'}`]);
}
