import { resolve } from 'node:path';
import { and, eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { hostOfMachine } from '../../core/hosts/names.ts';
import { findNeighbours } from '../../core/projects/neighbours.ts';
import type { Assignment, Exit, ShellTask } from '../../core/runs/protocol.ts';
import type { Purpose } from '../../core/runs/purpose.ts';
import { enqueueRun, findUnended } from '../../core/runs/queue.ts';
import { type Run, runs } from '../../core/runs/tables.ts';
import { digestOf } from '../../lib/digest.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { stampsOfIncluded } from '../../system/git/included.ts';
import { startsAgain } from '../hosts/interruptions.ts';
import { getTask } from '../jobs/find.ts';
import { baseOf, partIn, repositoryOf, spansRepositories } from '../jobs/parts.ts';
import { siteOf, type TaskSite } from '../jobs/site.ts';
import type { Status } from '../jobs/status.ts';
import type { Task } from '../jobs/types.ts';
import { moveJob, runOf, unlessMoved, updateJob } from '../jobs/write.ts';
import { takeMergeFolder } from '../ready/merge-folder.ts';
import type { CheckResult } from '../tasks/tables.ts';
import { assign, nameOfStep, setupDue, setupTask } from '../workspaces/run-spec.ts';
import { checkFolder, fillCheckFolder, MERGE_SLOT, slotsInUse } from './check-folder.ts';
import { type Content, commitsOf, type SiteTree, setupKey, treesIn } from './content.ts';
import { passes } from './tables.ts';

export const MERGE_CHECK = 'merge-check';
export const PASSED: Exit = { outcome: 'succeeded', text: '' };

export type Failure = Exclude<Exit, { outcome: 'succeeded' }>;

export interface CheckRequest {
  purpose: 'check' | 'base-check' | typeof MERGE_CHECK;
  /** The project's check, or only its set-up. */
  task: ShellTask;
  /** What to check out. With none it runs where the agent works. */
  content?: Content;
}

export interface CheckInput extends Pick<CheckRequest, 'task' | 'content'> {
  /** The job's, or the base's if that is checked alone. */
  commit?: string | null;
  slot?: number;
  /** Its result is stored on the job under this. */
  key?: string;
  /** A pass also serves other jobs and stages, under this. */
  pass?: typeof passes.$inferInsert;
}

export function checkTask({ job, settings }: TaskSite): ShellTask | undefined {
  if (!settings.check?.trim()) return undefined;
  return {
    kind: 'shell',
    name: nameOfStep(job, 'check'),
    command: settings.check,
    timeoutMs: settings.check_timeout_seconds * 1000,
  };
}

/** How a check came out. If it has yet to run, it is queued, and the job's stage looks again when it has ended. */
export async function resultOf(context: Context, site: TaskSite, request: CheckRequest): Promise<Exit | undefined> {
  const { task, content } = request;
  const trees = content && (await treesIn(context, site, content));
  const key = digestOf([task.command, trees ? setupKey(trees) : site.settings.setup]);
  const own = site.job.checks.results?.[key];
  if (own) return own;
  const pass = trees && (await passOf(trees, task));
  const isKnown = ({ projectId, tree, commandDigest }: NonNullable<typeof pass>) =>
    and(eq(passes.projectId, projectId), eq(passes.tree, tree), eq(passes.commandDigest, commandDigest));
  if (pass && (await context.store.db.$count(passes, isKnown(pass))) > 0) return PASSED;
  await queueCheck(context, site, request, { key, pass });
  return undefined;
}

/** Undefined if more than the trees, the commands and the included files could decide the result. */
async function passOf(trees: [SiteTree, ...SiteTree[]], { command }: ShellTask) {
  const checkouts = trees.map(({ site }) => site.repo.path);
  const parts = await Promise.all(
    trees.map(async ({ site: { repo, settings }, tree }, index) => {
      const [neighbours, included] = await Promise.all([findNeighbours(repo, tree), stampsOfIncluded(repo)]);
      const isClosed = neighbours.every((path) => checkouts.includes(resolve(repo.path, path)));
      return isClosed && [...(index > 0 ? [repo.path, tree] : []), settings.setup, included];
    }),
  );
  if (parts.includes(false)) return undefined;
  const [{ site, tree }] = trees;
  // A host's word counts only for its own jobs.
  const onHost = site.machine === null ? [] : [hostOfMachine(site.machine)];
  return { projectId: site.job.projectId, tree, commandDigest: digestOf([command, ...parts.flat(), ...onHost]) };
}

export async function queueCheck(
  context: Context,
  { job }: TaskSite,
  { purpose, task, content }: CheckRequest,
  stored: Pick<CheckInput, 'key' | 'pass'> = {},
): Promise<void> {
  await unlessMoved(context, job, async (tx, now) => {
    const taken = await slotsInUse(tx.db, job.projectId);
    let slot = purpose === MERGE_CHECK ? MERGE_SLOT : MERGE_SLOT + 1;
    while (taken.includes(slot)) slot++;
    const commit = purpose === 'base-check' ? content?.base : now.commit;
    const input: CheckInput = { task, commit, ...stored, ...(content && { content, slot }) };
    const runId = await enqueueRun(tx, { ...runOf(now), purpose, input });
    const [{ command }, base] = [task, purpose === 'base-check' ? baseOf(job) : undefined];
    const repository = spansRepositories(job) ? repositoryOf(job) : undefined;
    const status: Status = task.stamp
      ? { kind: 'running-setup', command }
      : {
          kind: 'running-check',
          command,
          base,
          repository,
          train: job.status?.kind === 'in-train' ? job.status.length : undefined,
        };
    await moveJob(tx, now, now.state, { runId, status });
  });
}

/** The set-up or the check itself said no. A closed window says nothing about the work. */
export function isRed(exit: Exit): exit is Exit & { outcome: 'failed' } {
  return exit.outcome === 'failed' && ['exit', 'timeout', 'setup'].includes(exit.cause);
}

export function checkResult({ command }: ShellTask, exit: Exit): CheckResult {
  if (!isRed(exit)) return { command, passed: true, summary: 'passed' };
  return { command, passed: false, summary: exit.message, output: exit.output };
}

/** The results of a job's repositories as one. The first that failed speaks for all. */
export function combineChecks(results: (CheckResult | null)[]): CheckResult | null {
  const ran = results.filter((result) => result !== null);
  const [first] = ran;
  if (!first) return null;
  return (
    ran.find(({ passed }) => !passed) ?? {
      ...first,
      command: [...new Set(ran.map(({ command }) => command))].join('; '),
    }
  );
}

/** A run of the check. It stores a pass or a red result on its job. `onFault` gets any other end. */
export function checkPurpose(onFault: (tx: Tx, job: Task, exit: Failure) => Promise<unknown>): Purpose {
  return {
    async prepare(context, run) {
      const site = await siteOf(context, partIn(await getTask(context.store.db, run.jobId), run.projectId));
      const { task, content } = run.input as CheckInput;
      const assignment = content
        ? await inCheckFolder(context, await treesIn(context, site, content), run)
        : await assign(site, site.workplace.path, task);
      // Test runners watch for changes, ask questions and write snapshots unless this is set.
      const isOwnSetup = task.stamp && !content;
      return { ...assignment, variables: { ...assignment.variables, ...(!isOwnSetup && { CI: 'true' }) } };
    },

    async onEnd(tx, run, exit) {
      const { key, pass } = run.input as CheckInput;
      if (pass && exit.outcome === 'succeeded') await tx.db.insert(passes).values(pass).onConflictDoNothing();
      const found = partIn(await getTask(tx.db, run.jobId), run.projectId);
      if (found.runId !== run.id) return;
      if (await startsAgain(tx.db, run, exit)) return void (await updateJob(tx, found, { runId: null }));
      const results = { ...found.checks.results, ...(key && { [key]: exit }) };
      const job = await updateJob(tx, found, { runId: null, checks: { ...found.checks, results } });
      if (exit.outcome !== 'succeeded' && !(key && isRed(exit))) await onFault(tx, job, exit);
    },
  };
}

function inCheckFolder(context: Context, trees: [SiteTree, ...SiteTree[]], run: Run): Promise<Assignment> {
  const { task, slot } = run.input as Required<CheckInput>;
  const [{ site }, ...others] = trees;
  const folder = checkFolder(context, site.job.projectId, slot);
  return context.inWorktree(folder.root, async () => {
    // The folder may be another run's by now.
    if ((await findUnended(context.store.db, eq(runs.id, run.id))).length === 0)
      throw new Refusal('conflict', 'The run has ended.');
    const sources = await commitsOf(trees, run.purpose === 'base-check');
    const stamp = { file: folder.stamp, content: setupKey(trees) };
    const ready = run.machine === null && (await takeMergeFolder(context, folder, sources, stamp.content));
    const { path, paths, setup: command } = ready || (await fillCheckFolder(context, folder, sources));
    const setup = command ? setupTask(site, command, stamp) : undefined;
    const beside = others.map(({ site }, index) => {
      const cwd = paths[index + 1] as string;
      return { site, cwd, setup: setupDue(site, cwd) };
    });
    const assignment = await assign(site, path, task.stamp ? { kind: 'none' } : task, beside);
    return { ...assignment, setup, variables: { ...assignment.variables, TMPDIR: folder.temporary } };
  });
}
