import { statSync } from 'node:fs';
import { join } from 'node:path';
import { and, eq, gt, or, sql } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { findUnended, isUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { DAY_MS } from '../../lib/time/periods.ts';
import { removeFolder } from '../../system/home/remove.ts';
import { namesIn } from '../../work/workspaces/folder-names.ts';
import { checkouts } from '../../work/workspaces/tables.ts';

/** Removes the folders of sandboxes whose runner was killed, and the caches of projects that have had no run for `idleMs`. */
export async function freeSandboxFolders({ home, store }: Context, idleMs: number): Promise<void> {
  for (const name of namesIn(home.sandboxes)) {
    const folder = join(home.sandboxes, name);
    // The daemon's own, for git hooks and ready worktrees, belong to no run.
    const isInUse = /^(hooks|ready)-/.test(name)
      ? Date.now() - (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0) < DAY_MS
      : (await findUnended(store.db, eq(runs.id, name))).length > 0;
    if (!isInUse) await removeFolder(folder);
  }
  for (const projectId of namesIn(home.caches)) {
    const isRecent = or(isUnended, gt(runs.endedAt, new Date(Date.now() - idleMs)));
    // A run of another project's job uses them too, if that has a worktree of this one.
    const spanning = sql`(select ${checkouts.workspaceId} from ${checkouts} where ${eq(checkouts.projectId, projectId)})`;
    const usesThem = or(eq(runs.projectId, projectId), sql`coalesce(${runs.ownerId}, ${runs.jobId}) in ${spanning}`);
    if ((await store.db.$count(runs, and(usesThem, isRecent))) === 0) await removeFolder(join(home.caches, projectId));
  }
}
