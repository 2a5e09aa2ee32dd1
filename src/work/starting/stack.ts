// A job may be stacked on another: its base is then what that job last handed in.
import { and, eq, isNull, or } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { errorCode, Refusal } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import { listBranches } from '../../system/git/repository.ts';
import type { Checkout } from '../../system/git/run.ts';
import { findJob, getTask, hasBranch, hasCheckout, selectTasks } from '../jobs/find.ts';
import { partIn, partsOf } from '../jobs/parts.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, findCheckout, isTask, type Job, type Task } from '../jobs/types.ts';
import { checkouts } from '../workspaces/tables.ts';
import { refuseAt } from './inputs.ts';

export interface Target {
  base: string;
  stackedOn: string | null;
  /** The branch at the bottom of the stack. Settings come from there, since nobody has approved a job's own. */
  bottom: string;
}

export const handedIn = (job: Task) => job.commit ?? job.reviewed?.commit;

/** The job that this one is stacked on, as its repository sees it. */
export async function jobBelow(db: Db, job: Job): Promise<Task | undefined> {
  const id = findCheckout(job)?.stackedOn;
  return id ? partIn(await getTask(db, id), job.projectId) : undefined;
}

export async function bottomOf<Own extends Job>(db: Db, job: Own): Promise<Own | Task> {
  const below = await jobBelow(db, job);
  return below ? bottomOf(db, below) : job;
}

export async function jobOfBranch({ store }: Context, project: Project, branch: string): Promise<Task | undefined> {
  const isOnIt = hasCheckout(and(eq(checkouts.projectId, project.id), eq(checkouts.branch, branch)));
  const hasIt = or(isNull(jobs.cleanup), eq(jobs.cleanup, 'due'));
  return (await selectTasks(store.db, and(isOnIt, hasBranch, hasIt))).at(-1);
}

/** A local branch, or a job by its branch or its id. */
export async function findBase(context: Context, project: Project, repo: Checkout, named: string): Promise<Target> {
  const { db } = context.store;
  const isBranch = (await listBranches(repo)).some(({ name }) => name === named);
  const found = await (isBranch ? jobOfBranch(context, project, named) : jobWithId(db, named));
  if (!found) return { base: named, stackedOn: null, bottom: named };
  const { id } = found;
  const job = partIn(found, project.id);
  if (!isTask(job) || job.projectId !== project.id || !findCheckout(job))
    throw refuseAt('base', `Job ${id} has no branch in ${project.path}.`);
  if (job.isDiscarded) throw refuseAt('base', `Job ${id} was discarded. To get it back: muxcrew restore ${id}`);
  const { base, branch } = checkoutOf(job);
  if (job.pull?.isAwaited)
    throw refuseAt('base', `Job ${id} was merged on GitHub, and your ${base} does not have it yet. Pull it first.`);
  if (job.state === 'done') return findBase(context, project, repo, base);
  requireNotFromFork(job, 'base');
  if (!handedIn(job))
    throw refuseAt(
      'base',
      `Job ${id} has handed in nothing to build on yet. Wait for its review, or start once it has landed: --after ${id}`,
    );
  if (partsOf(job).some((part) => part.projectId !== project.id && part.commit))
    throw refuseAt(
      'base',
      `Job ${id} changes other repositories too, which a job on top of it would lack. Start once it has landed: --after ${id}`,
    );
  return { base: branch, stackedOn: id, bottom: checkoutOf(await bottomOf(db, job)).base };
}

/** A job on top of it would run the fork's code with none of the limits that this one has. */
export function requireNotFromFork(job: Task, field: string): void {
  if (job.workspace.checkouts.some(({ beginning }) => beginning?.pullFrom === 'fork'))
    throw refuseAt(
      field,
      `Job ${job.id} has the code of a fork's pull request. To build on that, use --from-pr, or write to that job.`,
    );
}

const jobWithId = (db: Db, id: string) =>
  findJob(db, id).catch((error) => (errorCode(error) === 'missing' ? undefined : Promise.reject(error)));

export function requireUnstacked(job: Task): void {
  const id = findCheckout(job)?.stackedOn;
  if (id)
    throw new Refusal(
      'conflict',
      `Job ${job.id} builds on job ${id}, which has to land first. See: muxcrew show ${id}`,
    );
}
