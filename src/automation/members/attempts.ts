import type { Context } from '../../core/context.ts';
import type { Reference } from '../../knowledge/agents/quote-outside-text.ts';
import { Refusal } from '../../lib/refusal.ts';
import { type Checkpoint, listCheckpoints } from '../../system/git/checkpoints/checkpoints.ts';
import { checkpointNow, commitTree, gitIn, putBack, snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { tryMerges } from '../../system/git/conflicts.ts';
import { patchBetween } from '../../system/git/diff.ts';
import { git } from '../../system/git/run.ts';
import { findPrivateFolder } from '../../system/git/worktree.ts';
import { labelOfMember } from '../../work/history/steps.ts';
import { getAgentJob, membersOf } from '../../work/jobs/find.ts';
import { type Site, siteOf } from '../../work/jobs/site.ts';
import { type AgentJob, checkoutOf, worktreeOf } from '../../work/jobs/types.ts';
import { moveJob, updateJob } from '../../work/jobs/write.ts';
import { allFilesOf } from '../../work/workspaces/all-files.ts';
import { freePort } from '../../work/workspaces/port.ts';
import { ensureWorktree } from '../../work/workspaces/worktree.ts';
import { saveSnapshot } from './snapshots.ts';
import { updateStep } from './steps.ts';
import type { StepRow } from './tables.ts';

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
export async function adopt(context: Context, job: AgentJob, row: StepRow, attempt: AgentJob): Promise<void> {
  const { store } = context;
  const site = await siteOf(context, job);
  const { repo, workplace } = site;
  await context.inWorktree(workplace.path, async () => {
    // An undo may have had the worktree first.
    const { runId } = await getAgentJob(store.db, job.id);
    if (!runId || runId !== job.runId) return;
    const [start, end] = await spanOf(site, attempt);
    const now = (await checkpointNow(allFilesOf(site), job.id, 'before an attempt was taken')).at(-1) as Checkpoint;
    await store.transact(async (tx) => saveSnapshot(tx, await getAgentJob(tx.db, job.id), now.number - 1));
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
    const label = `after ${attempt.seat} was taken${labelOfMember(attempt)}`;
    const { number } = (await checkpointNow(allFilesOf(site), job.id, label)).at(-1) as Checkpoint;
    await store.transact(async (tx) => {
      await saveSnapshot(tx, await getAgentJob(tx.db, job.id), number - 1);
      await updateStep(tx, row, { isAdopted: true });
      for (const one of await membersOf(tx.db, job.id))
        if (row.memberIds.includes(one.id) && !one.cleanup)
          await moveJob(tx, one, one.state, { cleanup: 'due', status: one.status });
    });
  });
}
