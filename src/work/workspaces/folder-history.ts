import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../core/context.ts';
import { type Checkpoint, checkpointRefs, listCheckpoints } from '../../system/git/checkpoints/checkpoints.ts';
import {
  asFolderHistory,
  createFolderHistory,
  hasCause,
  noteCause,
  takeFolderCheckpoint,
} from '../../system/git/checkpoints/folder-checkpoints.ts';
import { gitIn } from '../../system/git/checkpoints/snapshot.ts';
import type { Worktree } from '../../system/git/own-changes.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Site } from '../jobs/site.ts';

/** The repository that holds the checkpoints of a project's jobs that edit in place. */
export const historyFolder = (home: Home, projectId: string) => join(home.undo, projectId);

export function folderHistoryOf({ home }: Context, { job, workplace }: Site): Worktree {
  return asFolderHistory(gitIn(workplace), workplace.path, historyFolder(home, job.projectId));
}

export async function checkpointsInPlace(context: Context, site: Site): Promise<Checkpoint[]> {
  const folder = folderHistoryOf(context, site);
  return existsSync(join(folder.gitFolder, checkpointRefs(site.job.id)))
    ? listCheckpoints(folder.git, site.job.id)
    : [];
}

/** No runner sees the calls of a CLI that is taken over, so all of them are one change. */
export async function saveBeforeTakeover(context: Context, site: Site): Promise<void> {
  const folder = folderHistoryOf(context, site);
  createFolderHistory(folder.gitFolder);
  await takeFolderCheckpoint(folder, site.job.id, 'before a takeover');
  noteCause(folder, site.job.id, { label: 'after a takeover' });
}

export async function saveAfterTakeover(context: Context, site: Site): Promise<void> {
  const folder = folderHistoryOf(context, site);
  if (hasCause(folder, site.job.id)) await takeFolderCheckpoint(folder, site.job.id, 'changed by others', true);
}
