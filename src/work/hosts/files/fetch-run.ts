import type { Context } from '../../../core/context.ts';
import type { FetchedRun } from '../../../core/runs/purpose.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { isReady } from '../../../system/git/worktree.ts';
import { siteOf, sitesOf } from '../../jobs/site.ts';
import { startOf } from '../../jobs/types.ts';
import { ensureWorktree } from '../../workspaces/worktree.ts';
import { readRecord } from './record.ts';
import { jobWithFiles } from './send-run.ts';
import { syncWorktree } from './sync.ts';

/** Brings here what a run has changed. What a run that has succeeded leaves is handed in, so then all of it has to come. */
export async function fetchFilesOfRun(context: Context, run: FetchedRun, hasSucceeded: boolean): Promise<void> {
  const machine = context.hosts.require(run.machine ?? '');
  const own = await siteOf(context, await jobWithFiles(context, run.jobId));
  const sites = await sitesOf(context, own);
  // Somebody may have deleted it here.
  if (!own.job.cleanup && sites.some(({ job, workplace }) => startOf(job) && !isReady(workplace.path)))
    await ensureWorktree(context, own);
  const isAtRest = hasSucceeded && ['work', 'takeover'].includes(run.purpose);
  for (const site of sites)
    await context.inWorktree(site.workplace.path, async () => {
      const stored = readRecord(site.workplace.path);
      const isThere = stored === undefined ? isReady(site.workplace.path) : stored?.machine === machine.name;
      const synced = isThere && (await syncWorktree(context, machine, site, { isAtRest })).record;
      if (!synced && hasSucceeded)
        throw new Refusal(
          'conflict',
          `Its folder on ${machine.worker.host} is no longer a worktree. Look at it there, in ${machine.place.home}`,
        );
    });
}
