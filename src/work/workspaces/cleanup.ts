import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { and, eq, lte, or } from 'drizzle-orm';
import { startBackgroundTask } from '../../core/background.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { MachineAway } from '../../core/hosts/machine.ts';
import { unlinkNeighbours } from '../../core/projects/neighbours.ts';
import { startReconciler } from '../../core/reconciler.ts';
import { enqueueRun, findUnended, isForJob } from '../../core/runs/queue.ts';
import { isDiskFull, messageOf, Refusal } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import { keepUnderRef, snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { branchTip, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { nestedWithOwnWork, pointersIn } from '../../system/git/submodules.ts';
import { deleteBranch, isWorktreeOf, notAWorktree, removeWorktree } from '../../system/git/worktree.ts';
import { removeFolder } from '../../system/home/remove.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { awaitsItsMachine, machineWithCopy, recall, syncLocked } from '../hosts/copies.ts';
import { rescue } from '../hosts/files/rescue.ts';
import { hostOf } from '../hosts/set-host.ts';
import { getJob, idsOfJobs, isUnendedJob, selectJobs, selectThreads } from '../jobs/find.ts';
import { partsOf } from '../jobs/parts.ts';
import { previewIdOf } from '../jobs/preview-of.ts';
import { type Site, siteOf } from '../jobs/site.ts';
import { withLeftovers } from '../jobs/status.ts';
import { cancelJob } from '../jobs/stop.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, hasAgent, type Job, startOf, worktreeOf } from '../jobs/types.ts';
import { addWarning, runOf, unlessMoved, updateJob } from '../jobs/write.ts';
import { keepFiles, keepWholeFolder, keptFolder } from './kept-files.ts';
import { withSandbox } from './sandbox.ts';
import { teardownOf } from './teardown.ts';

export function recoveryRef(jobId: string): string {
  return `refs/muxcrew/recovery/${jobId}`;
}

/** The branch on which a job's commit for the base is made. It is there only for that moment, unless the daemon dies. */
export const landingBranch = (job: Job) => `${checkoutOf(job).branch}-${job.id}`;

/** Removes the worktrees and branches of jobs that have landed or were discarded. */
export function startCleanup(context: Context): Stoppable {
  const { db } = context.store;
  return startReconciler(context, {
    name: 'cleanup',
    wakesOn: ['done', 'failed', 'cancelled'],
    alsoOn: ['job.edited', 'host.changed'],
    findDue: () => idsOfJobs(db, eq(jobs.cleanup, 'due')),
    async advance(jobId) {
      const worktree = worktreeOf(await getJob(db, jobId));
      await context.inWorktree(worktree ?? jobId, () => cleanUp(context, jobId));
    },
  });
}

async function cleanUp(context: Context, jobId: string): Promise<void> {
  const { db } = context.store;
  const job = await getJob(db, jobId);
  if (job.cleanup !== 'due') return;
  const users = [jobId, previewIdOf(jobId), ...(await stopMentions(context, job))];
  if ((await findUnended(db, or(...users.map(isForJob)))).length > 0) return;
  // What only its host has would be lost.
  if (partsOf(job).some((part) => awaitsItsMachine(context, part))) return sayThatItWaits(context, job);
  const outcomes: Outcome[] = [];
  // Every teardown runs while all the worktrees are still there, since one may need another.
  for (const step of [saveAndTearDown, remove])
    for (const part of partsOf(job)) {
      if (outcomes.some(({ obstacle }) => obstacle)) break;
      const outcome = await attempt(context, part, step);
      if (outcome === 'queued') return;
      if (outcome === 'replaced') return cleanUp(context, jobId);
      outcomes.push(outcome);
    }
  const { obstacle, awaitsProject } = outcomes.find((one) => one.obstacle) ?? {};
  const leftover = outcomes.flatMap((one) => one.leftover ?? []).join('\n') || undefined;
  await unlessMoved(context, job, async (tx) => {
    const folder = keptFolder(context.home, jobId);
    const status = withLeftovers(job.status, {
      worktree: obstacle && `Its worktree was kept: ${obstacle}`,
      awaitsProject,
      host: undefined,
      branch: leftover,
      files: existsSync(folder) ? folder : undefined,
    });
    await updateJob(tx, job, { cleanup: obstacle ? 'kept' : 'removed', port: null, status });
    tx.emit({ jobId }, { type: 'job.cleaned', recoveryRef: startOf(job) ? recoveryRef(jobId) : null, obstacle });
    context.environments.forget(jobId);
  });
}

async function sayThatItWaits(context: Context, job: Job): Promise<void> {
  if (job.status?.left?.host || !context.hosts.links.get(machineWithCopy(job) ?? '')?.fault) return;
  const status = withLeftovers(job.status, { host: `Its clean-up waits for ${hostOf(job)}, which is away.` });
  await unlessMoved(context, job, async (tx) => {
    await updateJob(tx, job, { status });
    tx.emit({ jobId: job.id }, { type: 'job.edited' });
  });
}

interface Outcome {
  /** Why the worktree stays. */
  obstacle?: string;
  awaitsProject?: boolean;
  /** Why the branch stays. */
  leftover?: string;
}

type Step = (context: Context, site: Site) => Promise<Outcome | 'queued'>;

async function attempt(context: Context, part: Job, step: Step): Promise<Outcome | 'queued' | 'replaced'> {
  let site: Site | undefined;
  let wasOnlyCopy = false;
  try {
    if (!hasAgent(part) || !startOf(part)) return {};
    site = await siteOf(context, part);
    wasOnlyCopy = step === saveAndTearDown && isOnlyCopy(site);
    return await step(context, site);
  } catch (error) {
    if (isDatabaseOutage(error) || isDiskFull(error) || error instanceof MachineAway) throw error;
    // The repository has been replaced meanwhile.
    if (site && !wasOnlyCopy && isOnlyCopy(site)) return 'replaced';
    return {
      obstacle: messageOf(error),
      awaitsProject: !site || (await folderOfJob(context, part)) !== site.repo.path,
    };
  }
}

async function saveAndTearDown(context: Context, site: Site): Promise<Outcome | 'queued'> {
  const { job, workplace, settings } = site;
  const tornDown = await teardownOf(context.store.db, job);
  if (isOnlyCopy(site)) {
    await keepWholeFolder(context, site);
    await removeFolder(workplace.path);
  }
  await syncLocked(context, site, { isAtRest: true, mustReach: true });
  await keepWork(site, tornDown !== undefined);
  // On a host that no longer has the worktree, nothing is left to tear down.
  if (!settings.teardown || !existsSync(workplace.path) || (site.machine && !machineWithCopy(job))) return {};
  if (!tornDown) {
    await unlessMoved(context, job, (tx) => enqueueRun(tx, { ...runOf(job), purpose: 'teardown', input: job.version }));
    return 'queued';
  }
  if (!tornDown.exit || tornDown.exit.outcome === 'succeeded') return {};
  throw new Refusal(
    'conflict',
    `${describeFailure(tornDown.exit)}\nMend or unset the teardown, then: muxcrew discard ${job.id}`,
  );
}

const folderOfJob = async (context: Context, job: Job) =>
  hasAgent(job) ? (await siteOf(context, job).catch(() => undefined))?.repo.path : undefined;

/** Takes up the clean-ups that a repository's move has cut short, once it has been found again. */
export function startLateCleanup(context: Context): Stoppable {
  return startBackgroundTask(context, {
    name: 'late cleanup',
    wakesOn: ({ type, json }) => type === 'project.added' || (type === 'job.cleaned' && JSON.parse(json).obstacle),
    async pass() {
      for (const job of await selectJobs(context.store.db, eq(jobs.cleanup, 'kept')))
        if (
          job.status?.left?.awaitsProject &&
          (await Promise.all(partsOf(job).map((part) => folderOfJob(context, part)))).every(Boolean)
        )
          await unlessMoved(context, job, async (tx) => {
            await updateJob(tx, job, { cleanup: 'due' });
            tx.emit({ jobId: job.id }, { type: 'job.edited' });
          });
    },
  });
}

function isOnlyCopy({ repo, workplace }: Site): boolean {
  return existsSync(workplace.path) && existsSync(repo.path) && !isWorktreeOf(repo, workplace.path);
}

/** Agents that were mentioned before the job ended read its worktree. Gives the ids of their threads. */
async function stopMentions({ store }: Context, job: Job): Promise<string[]> {
  const earlier = and(eq(jobs.parentId, job.id), eq(jobs.kind, 'mention'), lte(jobs.createdAt, job.movedAt));
  const ids = (await selectJobs(store.db, earlier)).map(({ id }) => id);
  if (ids.length === 0) return ids;
  await store.transact(async (tx) => {
    for (const mention of await selectThreads(tx.db, and(earlier, isUnendedJob))) {
      await cancelJob(tx, mention, { status: { kind: 'parent-ended' } });
      addWarning(tx, job.id, `@${mention.agent} was stopped before it replied, since the worktree is being removed.`);
    }
  });
  return ids;
}

async function keepWork(site: Site, isTornDown: boolean): Promise<void> {
  const { job, repo, workplace } = site;
  const ref = recoveryRef(job.id);
  const hasFiles = existsSync(workplace.path);
  const found = [
    hasFiles && (await resolveCommit(workplace, 'HEAD')),
    await branchTip(repo, checkoutOf(job).branch),
    await resolveCommit(repo, ref),
  ];
  const commits = found.filter((commit) => typeof commit === 'string');
  const latest = found[2] || commits[0];
  if (!latest) return;
  const tree = hasFiles ? await snapshotTree(workplace) : await treeOf(repo, latest);
  const snapshot = await keepUnderRef(repo, ref, tree, commits);
  // This reads every object that is new, and compares it with its id.
  const start = startOf(job);
  const known = start && (await resolveCommit(repo, start));
  await git(repo, ['rev-list', '--quiet', '--verify-objects', ref, ...(known ? [`^${known}`] : []), '--']);
  // A restore should bring back what was there before the teardown.
  if (isTornDown) await keepUnderRef(repo, ref, await treeOf(repo, latest), [snapshot]);
  const hasNested = hasFiles && (await pointersIn(repo, snapshot)).length > 0;
  const nested = hasNested
    ? await withSandbox(site, workplace.path, (inside) => nestedWithOwnWork(inside, snapshot))
    : [];
  if (nested.length > 0) {
    throw new Refusal(
      'conflict',
      `${nested.join(', ')} in ${workplace.path} has work that is nowhere else. Push it, then: muxcrew discard ${job.id}`,
    );
  }
}

async function remove(context: Context, site: Site): Promise<Outcome> {
  const { job, repo, workplace } = site;
  const machine = context.hosts.remote(machineWithCopy(job) ?? '');
  const own = context.hosts.remote(site.machine ?? '');
  if (machine) await recall(context, machine, site).then(() => keepWork(site, true));
  else if (awaitsItsMachine(context, job)) throw new MachineAway(context.hosts.whyAway(machineWithCopy(job) ?? ''));
  // The note of a copy goes with a repository that is replaced, while the copy stays.
  else if (own) await rescue(context, own, site);
  if (existsSync(workplace.path)) await keepFiles(context, site);
  if (isOnlyCopy(site)) throw notAWorktree(workplace.path);
  await removeWorktree(repo, workplace.path);
  unlinkNeighbours(join(context.home.worktrees, job.id));
  if (await branchTip(repo, landingBranch(job)))
    await git(repo, ['update-ref', '-d', `refs/heads/${landingBranch(job)}`]);
  const refusal = await deleteBranch(repo, checkoutOf(job).branch);
  if (!refusal) return {};
  if (isDiskFull(refusal)) throw new Refusal('unavailable', refusal);
  return { leftover: `Its branch was kept: ${refusal}\nTo delete it later: git branch -D ${checkoutOf(job).branch}` };
}
