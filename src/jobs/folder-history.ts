import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../context.ts';
import { type Checkpoint, checkpointRefs, listCheckpoints } from '../git/checkpoints.ts';
import { asFolderHistory } from '../git/folder-checkpoints.ts';
import type { Worktree } from '../git/own-changes.ts';
import { gitIn } from '../git/snapshot.ts';
import type { Home } from '../home/paths.ts';
import type { Site } from './site.ts';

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
