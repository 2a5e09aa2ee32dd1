import { statSync } from 'node:fs';
import { join } from 'node:path';
import { and, eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { getProject } from '../../core/projects/find.ts';
import { removeWorktree } from '../../system/git/worktree.ts';
import { removeFolder } from '../../system/home/remove.ts';
import { hasCheckout } from '../../work/jobs/find.ts';
import { jobs } from '../../work/jobs/tables.ts';
import { checkFolder, emptyCheckFolder, slotsInUse } from '../../work/merge/check-folder.ts';
import { namesIn } from '../../work/workspaces/folder-names.ts';
import { checkouts } from '../../work/workspaces/tables.ts';

/** Removes the folders in which no check has begun for `idleMs`, with their build caches. They hold nobody's work. */
export async function freeCheckFolders(context: Context, idleMs: number): Promise<void> {
  const { home, store, environments } = context;

  const repoOf = async (id: string) => ({
    path: (await getProject(store.db, id))?.path ?? home.checks,
    env: environments.plain,
  });
  for (const [projectId = '', slot] of namesIn(home.checks).map((name) => name.split('-'))) {
    const folder = checkFolder(context, projectId, Number(slot));
    await context.inWorktree(folder.root, async () => {
      const usedAt = statSync(folder.place, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      const isMerging =
        (await store.db.$count(jobs, and(hasCheckout(eq(checkouts.projectId, projectId)), eq(jobs.state, 'merging')))) >
        0;
      if (Date.now() - usedAt < idleMs || isMerging || (await slotsInUse(store.db, projectId)).includes(Number(slot)))
        return;
      await emptyCheckFolder(await repoOf(projectId), folder);
      await removeFolder(folder.root);
    });
  }
  // A home from 0.1.0 has one for each project among the jobs' worktrees.
  for (const name of namesIn(home.worktrees).filter((one) => one.startsWith('check-')))
    await removeWorktree(await repoOf(name.slice('check-'.length)), join(home.worktrees, name));
}
