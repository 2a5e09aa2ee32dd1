import type { Context } from '../../../core/context.ts';
import type { RemoteMachine } from '../../../core/hosts/remote-machine.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { listCheckpoints } from '../../../system/git/checkpoints/checkpoints.ts';
import { gitIn, keepUnderRef } from '../../../system/git/checkpoints/snapshot.ts';
import { resolveCommit, treeOf } from '../../../system/git/repository.ts';
import { objectsOf } from '../../../system/git/transfer/state.ts';
import type { Site } from '../../jobs/site.ts';
import { checkoutOf } from '../../jobs/types.ts';
import { warnOnJob } from '../../jobs/write.ts';
import { fetchWorktree, placeOf } from './fetch.ts';
import { fetchIgnored } from './ignored-files.ts';

/**
 * Removes the worktree that a job has left behind on a host which was away. What only that one holds is kept, apart
 * from the job, so it can never land by itself.
 */
export async function rescue(context: Context, machine: RemoteMachine, site: Site): Promise<void> {
  const { job, repo } = site;
  const { host } = machine.worker;
  // A repository that has been made anew may lack it.
  const startCommit = await resolveCommit(repo, checkoutOf(job).startCommit ?? '');
  const known = startCommit ? [startCommit] : [];
  const reading = await fetchWorktree(machine, site, {
    known,
    afterMove: 1e9,
    afterCheckpoint: 1e9,
    tidiesSince: checkoutOf(job).startCommit ?? undefined,
  });
  if (reading?.hasClone)
    throw new Refusal('conflict', `Its worktree on ${host} cannot be fetched whole: ${reading.objection}`);
  if (reading) {
    const [tree = '', ...heads] = objectsOf(reading.state);
    const saved = (await listCheckpoints(gitIn(repo), job.id)).map((one) => one.tree);
    if (![...saved, startCommit && (await treeOf(repo, startCommit))].includes(tree)) {
      const ref = `refs/muxcrew/rescued/${job.id}/${host}`;
      const earlier = await resolveCommit(repo, ref);
      await keepUnderRef(repo, ref, tree, [...heads, ...reading.left, ...(earlier ? [earlier] : [])]);
      await warnOnJob(
        context,
        job.id,
        `${host} had work that this job does not have. It will not land. To see it: git show ${ref}`,
      );
    }
    await fetchIgnored(context, machine, site, { isApart: true });
  }
  await machine.removeWorktree(placeOf(site));
}
