import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../context.ts';
import { type Branch, branchTip, currentBranch, listBranches, mergeBase } from '../git/repository.ts';
import {
  addWorktree,
  checkOut,
  deleteBranch,
  findPrivateFolder,
  notAWorktree,
  privateFolder,
  removeWorktree,
  requireOwnBranch,
} from '../git/worktree.ts';
import { linkNeighbours, unlinkNeighbours } from '../projects/neighbours.ts';
import { Refusal } from '../refusal.ts';
import { prepareWorktree } from './prepare-worktree.ts';
import { getJob, updateJob } from './rows.ts';
import { baseTip, type Site } from './site.ts';

/** Written when a worktree is complete. One without it has never been worked in. */
const READY = 'muxcrew-ready';

/** `work/<job>`, unless git cannot have that beside the branches there are. */
export function chooseBranch(jobId: string, existing: Pick<Branch, 'name'>[]): string {
  const clash = (one: string, other: string) => `${one}/`.toLowerCase().startsWith(`${other}/`.toLowerCase());
  for (let attempt = 0; ; attempt++) {
    const name = [`work/${jobId}`, `work-${jobId}`][attempt] ?? `work-${jobId}-${attempt}`;
    if (!existing.some((branch) => clash(name, branch.name) || clash(branch.name, name))) return name;
  }
}

/** Makes the job's branch and worktree, unless they are there. If that fails, nothing half-made stays. */
export function ensureWorktree(context: Context, site: Site): Promise<void> {
  const { repo, workplace } = site;
  return context.inWorktree(workplace.path, async () => {
    const folder = findPrivateFolder(workplace.path);
    const root = join(context.home.worktrees, site.job.id);
    const link = () => linkNeighbours(root, workplace.path, repo.path, site.job.survey.neighbours);
    if (folder && existsSync(join(folder, READY))) return adoptIfUnknown(context, site).then(link);
    if (folder) await removeWorktree(repo, workplace.path);
    else if (existsSync(workplace.path) && readdirSync(workplace.path).length > 0) throw notAWorktree(workplace.path);
    const { branch, start, isNew } = await claimBranch(context, site);
    if (!isNew) await requireOwnBranch(repo, branch, workplace.path);
    try {
      await addWorktree(repo, workplace.path, isNew ? ['--no-track', '-b', branch, start] : [branch]);
      await checkOut(workplace);
      link();
      await prepareWorktree(context, site, workplace);
      writeFileSync(join(privateFolder(workplace.path), READY), '');
    } catch (error) {
      await removeWorktree(repo, workplace.path);
      unlinkNeighbours(root);
      if (isNew) await deleteBranch(repo, branch);
      throw error;
    }
  });
}

/** A restored backup may be older than the job's worktree. */
async function adoptIfUnknown({ store }: Context, site: Site): Promise<void> {
  const { job, repo, workplace } = site;
  if (job.worktree !== workplace.path || job.startCommit) return;
  // Another caller may have made it just now.
  if ((await getJob(store.db, job.id)).startCommit) return;
  const found = await currentBranch(workplace);
  // The agent may have switched to a branch of the person's.
  const branch = found?.includes(job.id) ? found : chooseBranch(job.id, await listBranches(repo));
  const startCommit = await mergeBase(workplace, 'HEAD', await baseTip(site));
  site.job = await store.transact((tx) => updateJob(tx, job, { branch, startCommit }));
}

async function claimBranch(context: Context, site: Site) {
  const { job, repo } = site;
  if (job.branch && job.startCommit && (await branchTip(repo, job.branch)))
    return { branch: job.branch, start: job.startCommit, isNew: false };
  const branches = await listBranches(repo);
  const branch = chooseBranch(job.id, branches);
  const start = branches.find(({ name }) => name === job.base)?.commit ?? (await baseTip(site));
  site.job = await context.store.transact(async (tx) => {
    // Its clean-up may have run already, and would not come back for this worktree.
    if ((await getJob(tx.db, job.id)).isDiscarded) throw new Refusal('conflict', `Job ${job.id} was discarded.`);
    return updateJob(tx, job, { branch, startCommit: start });
  });
  return { branch, start, isNew: true };
}
