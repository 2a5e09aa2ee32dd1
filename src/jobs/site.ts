import { existsSync } from 'node:fs';
import type { Context } from '../context.ts';
import { branchTip } from '../git/repository.ts';
import type { Checkout } from '../git/run.ts';
import { privateFolder } from '../git/worktree.ts';
import { FAMILY_VARIABLE } from '../process/family.ts';
import { environmentIn, type Isolation } from '../process/worktree-environment.ts';
import { getProject } from '../projects/find.ts';
import { resolveSettings, type Settings, trustIn } from '../projects/settings.ts';
import type { Project } from '../projects/tables.ts';
import { Refusal } from '../refusal.ts';
import { getJob } from './rows.ts';
import type { Job } from './tables.ts';

/** Where a job happens, and under which settings. */
export interface Site {
  job: Job;
  project: Project;
  settings: Settings;
  /** The person's checkout. */
  repo: Checkout;
  /** Where the agent works: the job's worktree, or the project's folder for a job that edits in place. */
  workplace: Checkout;
}

/** Marks the git commands that a daemon runs, so that its successor can end those it left behind. */
export function gitFamily({ home }: Pick<Context, 'home'>): string {
  return `git-${home.uniqueName}`;
}

export async function siteOf(context: Context, job: Job): Promise<Site> {
  if (job.kind === 'member') return siteOfMember(context, job);
  const { store, config, environments } = context;
  const [stored, home, isTrusted] = await Promise.all([
    getProject(store.db, job.projectId),
    config.current(),
    trustIn(store.db, job.projectId, job.survey),
  ]);
  if (!existsSync(stored.path))
    throw new Refusal('missing', `The project's folder ${stored.path} is gone. Put it back, then retry.`);
  // A job keeps the way of working that it was made with, even if the project is added anew.
  const project = { ...stored, inPlace: job.worktree === null };
  const settings = resolveSettings(project, {
    home,
    survey: job.survey,
    isTrusted: isTrusted === true,
    overrides: job.overrides,
  });
  const env = { ...environments.of(job.id), [FAMILY_VARIABLE]: gitFamily(context) };
  return {
    job,
    project,
    settings,
    repo: { path: project.path, env },
    workplace: { path: job.worktree ?? project.path, env },
  };
}

/** A member works where its job does and under the same settings, unless it has a worktree or a mode of its own. */
async function siteOfMember(context: Context, member: Job): Promise<Site> {
  const owner = await getJob(context.store.db, member.parentId ?? '');
  const site = await siteOf(context, {
    ...owner,
    overrides: { ...owner.overrides, mode: member.overrides.mode ?? owner.overrides.mode },
  });
  const job = { ...member, survey: owner.survey, attachments: owner.attachments, port: member.port ?? owner.port };
  return { ...site, job, workplace: { ...site.workplace, path: member.worktree ?? site.workplace.path } };
}

/** How the environment of a process in `path` is kept apart from the checkout. Undefined outside a worktree. */
export function isolationOf({ job, project, repo, workplace }: Site, path: string): Isolation | undefined {
  if (project.inPlace) return undefined;
  return {
    worktree: path,
    gitFolder: privateFolder(path),
    // The person may have given a command from a shell in the job's worktree.
    checkouts: [repo.path, workplace.path],
    isPython: job.survey.detected.python !== undefined,
  };
}

/** A worktree with the environment that its processes get. For git commands that run the project's hooks. */
export async function withOwnEnvironment(site: Site, path: string): Promise<Checkout> {
  const isolation = isolationOf(site, path);
  return { path, env: isolation ? await environmentIn(site.repo.env, isolation) : site.repo.env };
}

export async function baseTip({ job, repo }: Pick<Site, 'repo'> & { job: Pick<Job, 'base'> }): Promise<string> {
  const tip = job.base === null ? undefined : await branchTip(repo, job.base);
  if (tip) return tip;
  throw new Refusal(
    'conflict',
    `The base branch ${job.base} no longer exists in ${repo.path}. Make it again, then retry.`,
  );
}
