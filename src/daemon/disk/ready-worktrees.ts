import { basename } from 'node:path';
import type { Context } from '../../core/context.ts';
import { getProject } from '../../core/projects/find.ts';

/** Lists them as `gc` lists jobs, and removes them. None is as old as a day, so with `days` they stay. */
export async function freeReadyWorktrees({ ready, store }: Context, wishes: { isDry?: boolean; days?: number }) {
  const listed = [...ready].map(async ([id, one]) => ({
    id,
    title: `${one.made ? 'A ready worktree' : 'A worktree that is not ready yet'} of ${basename((await getProject(store.db, one.projectId)).path)}`,
    isReady: true,
    worktreeBytes: one.made?.bytes ?? 0,
    ...{ journalBytes: 0, checkpoints: 0, keptBytes: 0, freesKept: false },
    keptBecause: wishes.days ? 'its project is in use' : null,
  }));
  if (listed.length > 0 && !wishes.isDry && !wishes.days) {
    await store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'ready.freed' }));
    await Promise.all([...ready.values()].map((one) => one.remove()));
  }
  return Promise.all(listed);
}
