import type { Context } from '../../core/context.ts';
import type { Reference } from '../../knowledge/agents/quote-outside-text.ts';
import { Refusal } from '../../lib/refusal.ts';
import { type Checkpoint, listCheckpoints } from '../../system/git/checkpoints/checkpoints.ts';
import { checkpointNow, commitTree, gitIn, putBack, snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { tryMerges } from '../../system/git/conflicts.ts';
import { patchBetween } from '../../system/git/diff.ts';
import { git } from '../../system/git/run.ts';
import { findPrivateFolder } from '../../system/git/worktree.ts';
import { type Site, siteOf } from '../../work/jobs/site.ts';
import { type AgentJob, checkoutOf, worktreeOf } from '../../work/jobs/types.ts';
import { updateJob } from '../../work/jobs/write.ts';
import { freePort } from '../../work/workspaces/port.ts';
import { ensureWorktree } from '../../work/workspaces/worktree.ts';

/** Gives an attempt a worktree with the job's files as they are now. Its first checkpoint marks where it began. */
export async function prepareAttemptWorktree(context: Context, site: Site, job: AgentJob): Promise<void> {
  const { repo, workplace } = site;
  const shared = { ...repo, path: checkoutOf(job).worktree };
  const [last] = (await listCheckpoints(gitIn(repo), site.job.id)).slice(-1);
  if (last && findPrivateFolder(workplace.path)) return;
  await ensureWorktree(context, site);
  await putBack(
    workplace,
    last ?? { tree: await snapshotTree(shared), parents: [await git(shared, ['rev-parse', 'HEAD'])] },
  );
  await checkpointNow(workplace, site.job.id, 'at the start');
  const port = await freePort(context.store.db);
  site.port = port;
  site.job = await context.store.transact((tx) => updateJob(tx, site.job, { port }));
}

/** The trees that an attempt began and ended with. */
async function spanOf({ repo }: Site, attempt: AgentJob): Promise<[string, string]> {
  const { id } = attempt;
  const worktree = worktreeOf(attempt);
  const all = await listCheckpoints(gitIn(repo), id);
  const [first, last] = [all[0], all.at(-1)] as Checkpoint[];
  if (!first || !last) throw new Refusal('missing', `The files of attempt ${id} are gone.`);
  return [
    first.tree,
    worktree && findPrivateFolder(worktree) ? await snapshotTree({ ...repo, path: worktree }) : last.tree,
  ];
}

export async function referToAttempt(site: Site, attempt: AgentJob, number: number): Promise<Reference> {
  return {
    kind: 'diff',
    name: `attempt ${number}`,
    text: (await patchBetween(site.repo, ...(await spanOf(site, attempt)))) || 'It changed nothing.',
  };
}

/** Merges what one attempt changed into the job's files. Doing it again changes nothing. */
export async function adopt(context: Context, job: AgentJob, attempt: AgentJob): Promise<void> {
  const site = await siteOf(context, job);
  const { repo, workplace } = site;
  await context.inWorktree(workplace.path, async () => {
    const [start, end] = await spanOf(site, attempt);
    const now = (await checkpointNow(workplace, job.id, 'before an attempt was taken')).at(-1) as Checkpoint;
    const fork = await commitTree(repo, start, []);
    const [merged] = await tryMerges(repo, [
      [await commitTree(repo, now.tree, [fork]), await commitTree(repo, end, [fork])],
    ]);
    if (!merged || merged.conflicts.length > 0)
      throw new Refusal(
        'conflict',
        `${attempt.seat} was picked, and conflicts with what other steps did meanwhile in ${merged?.conflicts.join(', ')}. Its files are in ${worktreeOf(attempt)}. Make those two agree, then retry.`,
      );
    await putBack(workplace, { tree: merged.tree, parents: now.parents });
    await checkpointNow(workplace, job.id, `after ${attempt.seat} was taken`);
  });
}
