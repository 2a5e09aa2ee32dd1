// A job's ready worktree is made at its final path, with the job's id and port, so nothing in it has to be changed.
import { existsSync } from 'node:fs';
import { and, eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { addWorktree, checkOut } from '../../system/git/worktree.ts';
import { hasBranch } from '../jobs/find.ts';
import type { Site } from '../jobs/site.ts';
import { jobs } from '../jobs/tables.ts';
import { freePort } from '../workspaces/port.ts';
import { prepareWorktree } from '../workspaces/prepare-worktree.ts';
import { variablesOf } from '../workspaces/run-spec.ts';
import { withoutTerminal } from './conditions.ts';
import type { Recipe } from './make.ts';
import { noteReady, removeNoted } from './notes.ts';
import { orderFor } from './run-ahead.ts';

/** `given` is the site of a job that waits, or of one that `isFiled` says is only made up. */
export async function jobWorktree(
  context: Context,
  given: Site,
  { commit, conditions, isFiled }: { commit: string; conditions: string; isFiled: boolean },
): Promise<Recipe> {
  const { db } = context.store;
  const site = { ...given, isAhead: true, port: given.port ?? (await freePort(db)) };
  const { job, repo, workplace, settings, port } = site;
  const [{ id, projectId }, { path }] = [job, workplace];
  return {
    id,
    lock: path,
    site,
    ready: { projectId, path, port, conditions, commit, promisedAt: isFiled ? 0 : undefined },
    async fill(warn) {
      if (existsSync(path) || (await db.$count(jobs, and(eq(jobs.id, id), hasBranch))) > 0) return undefined;
      noteReady(context, id, { projectId });
      await addWorktree(repo, path, ['--detach', commit]);
      await checkOut(workplace);
      await prepareWorktree(site, workplace, warn);
      const order = await orderFor(site, path, settings.setup ?? '', variablesOf(site));
      if (settings.teardown) noteReady(context, id, { projectId, teardown: { ...order, command: settings.teardown } });
      return order;
    },
    remove: () => removeNoted(context, id, withoutTerminal(repo.env)),
  };
}
