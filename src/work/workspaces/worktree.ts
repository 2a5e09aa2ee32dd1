import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { and, eq, isNotNull, ne } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { type Copy, linkNeighbours, unlinkNeighbours } from '../../core/projects/neighbours.ts';
import { Refusal } from '../../lib/refusal.ts';
import { putBack } from '../../system/git/checkpoints/snapshot.ts';
import { restoreBranch } from '../../system/git/commit.ts';
import { branchTip, currentBranch, mergeBase, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import {
  addWorktree,
  checkOut,
  deleteBranch,
  findPrivateFolder,
  isReady,
  markAsReady,
  notAWorktree,
  privateFolder,
  removeWorktree,
  requireOwnBranch,
} from '../../system/git/worktree.ts';
import { leaveOldMachine } from '../hosts/copies.ts';
import { getAgentJob, getJob } from '../jobs/find.ts';
import { partIn } from '../jobs/parts.ts';
import { type Site, sitesOf } from '../jobs/site.ts';
import { checkoutOf, startOf, worktreeOf } from '../jobs/types.ts';
import { updateCheckout, warnOnJob } from '../jobs/write.ts';
import { chooseBranch } from '../tasks/branch-name.ts';
import { baseTip } from './base.ts';
import { prepareWorktree } from './prepare-worktree.ts';
import { checkOutUnapproved } from './sandbox.ts';
import { checkouts } from './tables.ts';

/** A name for the job's branch that no branch has, here or on a remote, and that no other job may come back to. */
export async function freeBranchName({ job, repo, settings, store }: Site): Promise<string> {
  const pattern = settings.branch_pattern;
  const refs = await git(repo, ['for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes']);
  const names = refs.split('\n').map((ref) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, ''));
  const others = and(
    eq(checkouts.projectId, job.projectId),
    ne(checkouts.workspaceId, job.id),
    isNotNull(checkouts.startCommit),
  );
  const used = pattern.includes('{id}')
    ? []
    : await store.db.select({ name: checkouts.branch }).from(checkouts).where(others);
  // muxcrew's own fetch leaves no ref of that name.
  const theirs = checkoutOf(job).beginning?.remoteBranch ?? [];
  return chooseBranch(pattern, job, [...names.filter(Boolean).concat(theirs), ...used.map(({ name }) => name)]);
}

/** Makes the job's branch and worktree in each of its repositories, unless they are there. Nothing half-made stays. */
export async function ensureWorktree(context: Context, site: Site): Promise<void> {
  const sites = await sitesOf(context, site);
  for (const one of sites)
    await ensureOne(
      context,
      one,
      sites.filter((other) => other !== one).map((other) => copyOf(other)),
    );
}

/** The same for the site's repository alone. */
export async function ensureOwnWorktree(context: Context, site: Site): Promise<void> {
  const others = (await sitesOf(context, site)).filter((other) => other !== site);
  await ensureOne(
    context,
    site,
    others.map((other) => copyOf(other)),
  );
}

/** A repository's checkout, and a worktree of it: by default the job's. */
export const copyOf = ({ repo, workplace }: Site, worktree = workplace.path): Copy => ({
  checkout: repo.path,
  worktree,
});

async function ensureOne(context: Context, site: Site, others: Copy[]): Promise<void> {
  const { repo, workplace } = site;
  // One that the job has not taken is in the way.
  while (context.ready.has(site.job.id)) await context.ready.get(site.job.id)?.remove();
  return context.inWorktree(workplace.path, async () => {
    const folder = findPrivateFolder(workplace.path);
    const root = join(context.home.worktrees, site.job.id);
    const link = () => linkNeighbours(root, copyOf(site), site.job.survey.neighbours, others);
    if (isReady(workplace.path)) {
      link();
      await restoreBranch(workplace);
      await leaveOldMachine(context, site);
      return adoptIfUnknown(context, site);
    }
    // What is made here from now on must never pass for a ready worktree that was left over.
    rmSync(join(context.home.ready, site.job.id), { force: true });
    if (folder) await removeWorktree(repo, workplace.path);
    else if (existsSync(workplace.path) && readdirSync(workplace.path).length > 0) throw notAWorktree(workplace.path);
    const { branch, start, isNew } = await claimBranch(context, site);
    if (!isNew) await requireOwnBranch(repo, branch, workplace.path);
    try {
      await addWorktree(repo, workplace.path, isNew ? ['--no-track', '-b', branch, start] : [branch]);
      const { beginning, stackedOn } = checkoutOf(site.job);
      // A host has every file, and may change any.
      if (site.machine) rmSync(join(privateFolder(workplace.path), 'info', 'sparse-checkout'), { force: true });
      await (beginning || stackedOn || !isNew || site.machine
        ? checkOutUnapproved(site, workplace.path)
        : checkOut(workplace));
      await putUncommittedFiles(site);
      link();
      await prepareWorktree(site, workplace, (text) => warnOnJob(context, site.job.id, text));
      markAsReady(workplace.path);
    } catch (error) {
      await removeWorktree(repo, workplace.path);
      unlinkNeighbours(root);
      if (isNew) await deleteBranch(repo, branch);
      throw error;
    }
  });
}

/** Also if the branch is there already: the daemon may have died before the files were. */
async function putUncommittedFiles({ job, repo, workplace }: Site): Promise<void> {
  const { beginning } = checkoutOf(job);
  if (!beginning || beginning.files === beginning.commit) return;
  if ((await resolveCommit(workplace, 'HEAD')) !== beginning.commit) return;
  await putBack(workplace, { tree: await treeOf(repo, beginning.files), parents: [beginning.commit] });
}

/** A restored backup may be older than the job's worktree. */
async function adoptIfUnknown({ store }: Context, site: Site): Promise<void> {
  const { job, workplace } = site;
  if (worktreeOf(job) !== workplace.path || checkoutOf(job).startCommit) return;
  // Another caller may have made it just now.
  if (startOf(partIn(await getJob(store.db, job.id), job.projectId))) return;
  const found = await currentBranch(workplace);
  // The agent may have switched to a branch of the person's.
  const branch =
    found && (found === checkoutOf(job).branch || found.includes(job.id)) ? found : await freeBranchName(site);
  const startCommit = await mergeBase(workplace, 'HEAD', await baseTip(site));
  await store.transact((tx) => updateCheckout(tx, job, { branch, startCommit }));
}

export async function claimBranch(context: Context, site: Site) {
  const { job, repo } = site;
  const { branch, startCommit: start } = checkoutOf(job);
  if (start && (await branchTip(repo, branch))) return { branch, start, isNew: false };
  // Two jobs of one title must not choose at once.
  return context.inWorktree(site.settings.branch_pattern.includes('{id}') ? `branch ${job.id}` : 'branch', () =>
    claimNewBranch(context, site),
  );
}

async function claimNewBranch(context: Context, site: Site) {
  const { job } = site;
  const { beginning } = checkoutOf(job);
  const [branch, start] = await Promise.all([freeBranchName(site), beginning?.fork ?? baseTip(site)]);
  await context.store.transact(async (tx) => {
    // Its clean-up may have run already, and would not come back for this worktree.
    if ((await getAgentJob(tx.db, job.id)).isDiscarded) throw new Refusal('conflict', `Job ${job.id} was discarded.`);
    await updateCheckout(tx, job, { branch, startCommit: start });
  });
  return { branch, start: beginning?.commit ?? start, isNew: true };
}
