import { existsSync } from 'node:fs';
import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { commitUnder, putBack } from '../../system/git/checkpoints/snapshot.ts';
import { branchTip, isAncestor, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { takenBack } from '../conversations/resume.ts';
import { getAgentJob } from '../jobs/find.ts';
import { partsOf, spansRepositories } from '../jobs/parts.ts';
import { type Site, siteOf } from '../jobs/site.ts';
import { type AgentJob, checkoutOf, startOf } from '../jobs/types.ts';
import { moveJob, noteOnJob, updateCheckout, updateJob } from '../jobs/write.ts';
import { recoveryRef } from '../workspaces/cleanup.ts';
import { bringFilesBack, keptFolder } from '../workspaces/kept-files.ts';
import { ensureOwnWorktree, freeBranchName } from '../workspaces/worktree.ts';
import { moveAfterRewind } from './rewind.ts';

/** Brings a discarded job back, with its commits, edits and new files. It stays discarded until all are in place. */
export function restoreJob(context: Context, { id }: AgentJob): Promise<void> {
  const { store } = context;
  return context.inWorktree(`restore ${id}`, async () => {
    const job = await getAgentJob(store.db, id);
    if (!job.isDiscarded) throw new Refusal('conflict', `Job ${id} was not discarded, so there is nothing to restore.`);
    if (job.kind === 'member') throw takenBack(job);
    if (job.cleanup === 'due')
      throw new Refusal('conflict', `Job ${id} is still being discarded. Try again in a moment.`);
    if (startOf(job)) await rebuild(context, job);
    await store.transact(async (tx) => {
      const back = await updateJob(tx, await getAgentJob(tx.db, id), { isDiscarded: false, cleanup: null });
      noteOnJob(tx, id, 'The job was restored.');
      if (!startOf(job)) await moveJob(tx, back, 'backlog');
      else await moveAfterRewind(tx, back, job.retryFrom === 'check', 'it was restored');
    });
  });
}

async function rebuild(context: Context, job: AgentJob): Promise<void> {
  const sites: Site[] = [];
  for (const part of partsOf(job).filter(startOf)) {
    const isRemoved = job.cleanup === 'removed';
    // A clean-up that stopped at one worktree may have removed those before it.
    if (!isRemoved && (!spansRepositories(job) || existsSync(checkoutOf(part).worktree))) continue;
    const site = await siteOf(context, part);
    if (isRemoved || (await resolveCommit(site.repo, recoveryRef(job.id)))) sites.push(site);
  }
  const heads: string[] = [];
  for (const site of sites) heads.push(await bringBranchBack(context, site));
  for (const [index, site] of sites.entries()) {
    await ensureOwnWorktree(context, site);
    await putBack(site.workplace, {
      tree: await treeOf(site.repo, recoveryRef(job.id)),
      parents: heads.slice(index, index + 1),
    });
    await bringFilesBack(context, site);
  }
}

/** Gives the commit that its worktree was on. */
async function bringBranchBack(context: Context, site: Site): Promise<string> {
  const { job, repo } = site;
  const [ref, kept] = [recoveryRef(job.id), keptFolder(context.home, job.id)];
  if (!(await resolveCommit(repo, ref)))
    throw new Refusal(
      'missing',
      `${ref} is gone from ${repo.path}, so the job cannot go on.${existsSync(kept) ? ` Its files are in ${kept}` : ''}`,
    );
  const head = await commitUnder(repo, ref);
  const tip = await branchTip(repo, checkoutOf(job).branch);
  // A branch of its name that has moved on is the person's now.
  if (!tip || !(await isAncestor(repo, tip, ref))) {
    const branch = await freeBranchName(site);
    await context.store.transact((tx) => updateCheckout(tx, job, { branch }));
    await git(repo, ['branch', '--no-track', branch, head]);
  }
  return head;
}
