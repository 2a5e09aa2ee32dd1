// What a project that is in use is about to need.
import { join } from 'node:path';
import { and, eq, not } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { surveyCommit } from '../../core/projects/survey.ts';
import { newId } from '../../lib/ids.ts';
import type { BranchWatch } from '../../system/git/branch-watch.ts';
import { branchTip } from '../../system/git/repository.ts';
import type { Environment } from '../../system/process/environment.ts';
import { hasBranch, hasCheckout, idsOfJobs, isCard, isUnendedJob } from '../jobs/find.ts';
import { loadTaskSite, siteOf, type TaskSite } from '../jobs/site.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { MERGE_SLOT, slotsInUse } from '../merge/check-folder.ts';
import { checkouts } from '../workspaces/tables.ts';
import { conditionsOf } from './conditions.ts';
import { isPlain } from './take.ts';

/** Jobs that are filed within this time count as started together. */
const TOGETHER_MS = 60_000;

/** A project in which a job's set-up has lately passed. */
export interface ProjectInUse {
  /** That job. The next ones are expected to be like it. */
  like: Task;
  env: Environment;
  /** That of the last job, if it had another. One job from another shell changes nothing, but two in a row do. */
  otherEnv?: Environment;
  setup: string;
  /** When each of its recent jobs began. */
  starts: Map<string, number>;
  base: BranchWatch;
  /** Those that new jobs have had since the last start. A file that is copied may change all the time. */
  conditions: Set<string>;
  /** The conditions and commits at which a set-up has failed, or the conditions alone if it needs its job. */
  failures: Set<string>;
  /** The last worktree that has had the set-up, and its size. */
  last: { path: string; bytes: number };
}

export interface Need {
  site: TaskSite;
  commit: string;
  conditions: string;
}

/** The most jobs that were started together. */
export function largestBatch({ starts }: ProjectInUse): number {
  const times = [...starts.values()];
  return Math.max(...times.map((first) => times.filter((one) => one >= first && one - first < TOGETHER_MS).length));
}

/** For a job that is not filed yet. */
export async function needOfNewJob(context: Context, project: ProjectInUse): Promise<Need | undefined> {
  const { like, env } = project;
  const { repo } = await siteOf(context, like, env);
  project.base.from(repo, [checkoutOf(like).base]);
  const commit = await branchTip(repo, checkoutOf(like).base);
  if (!commit) return undefined;
  const job = { ...like, overrides: {}, survey: await surveyCommit(repo, commit) };
  return needOf(await siteOf(context, job, env), project);
}

/** The same site, for a job with an id of its own. */
export function withNewId({ home }: Context, site: TaskSite): TaskSite {
  const id = newId();
  const worktree = join(home.worktrees, id);
  const own = [{ ...checkoutOf(site.job), workspaceId: id, worktree, startCommit: null, baseCommits: [] }];
  const job = { ...site.job, id, workspace: { ...site.job.workspace, port: null, checkouts: own } };
  return { ...site, job, port: null, workplace: { ...site.workplace, path: worktree } };
}

/** Undefined unless the job's set-up is the one that has passed. */
async function needOf(site: TaskSite, { setup }: ProjectInUse): Promise<Need | undefined> {
  const { repo, settings, job } = site;
  const commit = isPlain(site) && settings.setup === setup && (await branchTip(repo, checkoutOf(job).base));
  return commit ? { site, commit, conditions: await conditionsOf(repo, settings, job.survey) } : undefined;
}

export const needOfJob = async (context: Context, project: ProjectInUse, id: string) =>
  needOf(await loadTaskSite(context, id), project);

/** Its tasks that have no worktree yet, oldest first. */
export async function jobsToCome({ store }: Context, projectId: string, isBacklog: boolean): Promise<string[]> {
  const inBacklog = eq(jobs.state, 'backlog');
  const which = and(
    isCard,
    eq(jobs.projectId, projectId),
    not(hasBranch),
    isUnendedJob,
    isBacklog ? inBacklog : not(inBacklog),
  );
  const rows = await store.db.select({ id: jobs.id }).from(jobs).where(which).orderBy(jobs.number).limit(20);
  return rows.map(({ id }) => id);
}

export const jobInReview = async ({ store }: Context, projectId: string) =>
  (await idsOfJobs(store.db, and(isCard, eq(jobs.projectId, projectId), eq(jobs.state, 'review')))).at(-1);

export async function isMergeQueueIdle({ store: { db } }: Context, projectId: string): Promise<boolean> {
  const isMerging = and(hasCheckout(eq(checkouts.projectId, projectId)), eq(jobs.state, 'merging'));
  return (await db.$count(jobs, isMerging)) === 0 && !(await slotsInUse(db, projectId)).includes(MERGE_SLOT);
}
