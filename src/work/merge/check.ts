import { and, eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { detectCommands } from '../../core/projects/detect.ts';
import { findNeighbours } from '../../core/projects/neighbours.ts';
import type { Assignment, Exit, ShellTask } from '../../core/runs/protocol.ts';
import type { Purpose } from '../../core/runs/purpose.ts';
import { enqueueRun, findUnended } from '../../core/runs/queue.ts';
import { type Run, runs } from '../../core/runs/tables.ts';
import { digestOf } from '../../lib/digest.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { commitTree } from '../../system/git/checkpoints/snapshot.ts';
import { stampsOfIncluded } from '../../system/git/included.ts';
import { readCommitted, topLevelNames } from '../../system/git/repository.ts';
import { getTask } from '../jobs/find.ts';
import { loadTaskSite, type TaskSite } from '../jobs/site.ts';
import type { Status } from '../jobs/status.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { moveJob, runOf, unlessMoved, updateJob } from '../jobs/write.ts';
import type { CheckResult } from '../tasks/tables.ts';
import { assign, setupTask } from '../workspaces/run-spec.ts';
import { checkFolder, FORGET_OWN_CRATES, fillCheckFolder, MERGE_SLOT, slotsInUse } from './check-folder.ts';
import { passes } from './tables.ts';

export const MERGE_CHECK = 'merge-check';
const PASSED: Exit = { outcome: 'succeeded', text: '' };

export type Failure = Exclude<Exit, { outcome: 'succeeded' }>;

export interface CheckRequest {
  purpose: 'check' | 'base-check' | typeof MERGE_CHECK;
  /** The project's check, or only its set-up. */
  task: ShellTask;
  /** What to check out, as a tree on top of a commit or as that commit. With none it runs where the agent works. */
  content?: { tree: string; base: string };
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

export function checkTask({ settings }: TaskSite): ShellTask | undefined {
  if (!settings.check?.trim()) return undefined;
  return { kind: 'shell', name: 'check', command: settings.check, timeoutMs: settings.check_timeout_seconds * 1000 };
}

/** A set-up that is detected follows the tree, which may have the project's first dependency. The check stays the base's. */
export async function withSetupOf(site: TaskSite, tree: string): Promise<TaskSite> {
  const { job, repo, settings } = site;
  if (settings.setup !== job.survey.detected.setup) return site;
  const names = await topLevelNames(repo, tree);
  const { setup, python } = await detectCommands({ names, read: (path) => readCommitted(repo, tree, path) });
  const survey = { ...job.survey, detected: { ...job.survey.detected, setup, python } };
  return { ...site, job: { ...job, survey }, settings: { ...settings, setup } };
}

/** Names a tree as the project's set-up leaves it. */
export const setupKey = ({ settings }: TaskSite, tree: string) => digestOf([tree, settings.setup]);

/** How a check came out. If it has yet to run, it is queued, and the job's stage looks again when it has ended. */
export async function resultOf(context: Context, given: TaskSite, request: CheckRequest): Promise<Exit | undefined> {
  const { task, content } = request;
  const site = content ? await withSetupOf(given, content.tree) : given;
  const { job, settings } = site;
  const key = digestOf([content?.tree, task.command, settings.setup]);
  const own = job.checks.results?.[key];
  if (own) return own;
  const pass = content && (await passOf(site, content.tree, task));
  const isKnown = ({ projectId, tree, commandDigest }: NonNullable<typeof pass>) =>
    and(eq(passes.projectId, projectId), eq(passes.tree, tree), eq(passes.commandDigest, commandDigest));
  if (pass && (await context.store.db.$count(passes, isKnown(pass))) > 0) return PASSED;
  await queueCheck(context, site, request, { key, pass });
  return undefined;
}

/** Undefined if more than the tree, the commands and the included files could decide the result. */
async function passOf({ job, repo, settings }: TaskSite, tree: string, { command }: ShellTask) {
  const [neighbours, included] = await Promise.all([findNeighbours(repo, tree), stampsOfIncluded(repo)]);
  if (neighbours.length > 0) return undefined;
  return { projectId: job.projectId, tree, commandDigest: digestOf([command, settings.setup, included]) };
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
    const [{ command }, base] = [task, purpose === 'base-check' ? checkoutOf(job).base : undefined];
    const status: Status = task.stamp ? { kind: 'running-setup', command } : { kind: 'running-check', command, base };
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

/** A run of the check. It stores a pass or a red result on its job. `onFault` gets any other end. */
export function checkPurpose(onFault: (tx: Tx, job: Task, exit: Failure) => Promise<unknown>): Purpose {
  return {
    async prepare(context, run) {
      const site = await loadTaskSite(context, run.jobId);
      const { task, content } = run.input as CheckInput;
      const assignment = content
        ? await inCheckFolder(context, await withSetupOf(site, content.tree), run)
        : await assign(site, site.workplace.path, task);
      // Test runners watch for changes, ask questions and write snapshots unless this is set.
      const isOwnSetup = task.stamp && !content;
      return { ...assignment, variables: { ...assignment.variables, ...(!isOwnSetup && { CI: 'true' }) } };
    },

    async onEnd(tx, run, exit) {
      const { key, pass } = run.input as CheckInput;
      if (pass && exit.outcome === 'succeeded') await tx.db.insert(passes).values(pass).onConflictDoNothing();
      const found = await getTask(tx.db, run.jobId);
      if (found.runId !== run.id) return;
      const results = { ...found.checks.results, ...(key && { [key]: exit }) };
      const job = await updateJob(tx, found, { runId: null, checks: { ...found.checks, results } });
      if (exit.outcome !== 'succeeded' && !(key && isRed(exit))) await onFault(tx, job, exit);
    },
  };
}

function inCheckFolder(context: Context, site: TaskSite, run: Run): Promise<Assignment> {
  const { task, content, slot } = run.input as Required<CheckInput>;
  const folder = checkFolder(context, site.job.projectId, slot);
  return context.inWorktree(folder.root, async () => {
    // The folder may be another run's by now.
    if ((await findUnended(context.store.db, eq(runs.id, run.id))).length === 0)
      throw new Refusal('conflict', 'The run has ended.');
    const commit = await commitTree(site.repo, content.tree, [content.base], site.job.message?.committed);
    const head = run.purpose === 'base-check' ? content.base : commit;
    const { worktree, hasCargoCache } = await fillCheckFolder(context, site, folder, head);
    const command = [hasCargoCache && FORGET_OWN_CRATES, site.settings.setup].filter(Boolean).join(' && ');
    const setup = command
      ? setupTask(site, command, { file: folder.stamp, content: setupKey(site, content.tree) })
      : undefined;
    const assignment = await assign(site, worktree.path, task.stamp ? { kind: 'none' } : task);
    return { ...assignment, setup, variables: { ...assignment.variables, TMPDIR: folder.temporary } };
  });
}
