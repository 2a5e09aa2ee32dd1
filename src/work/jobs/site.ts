import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Context } from '../../core/context.ts';
import type { Hosts } from '../../core/hosts/hosts.ts';
import type { Clis } from '../../core/hosts/machine.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { getProject } from '../../core/projects/find.ts';
import { folderOfProject } from '../../core/projects/move.ts';
import { requireAllowedMode, resolveSettings, type Settings, trustIn } from '../../core/projects/settings.ts';
import { describeSharing, requireFullAutoIn, sharedSettings } from '../../core/projects/shared-settings.ts';
import type { Project } from '../../core/projects/tables.ts';
import type { Store } from '../../system/db/store.ts';
import type { Checkout } from '../../system/git/run.ts';
import { privateFolder } from '../../system/git/worktree.ts';
import { isInside } from '../../system/home/inside.ts';
import { ownPort } from '../../system/home/page-port.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Environment } from '../../system/process/environment.ts';
import { FAMILY_VARIABLE } from '../../system/process/family.ts';
import type { Isolation } from '../../system/process/worktree-environment.ts';
import { limitsOfFork } from '../github/fork-trust.ts';
import { getAgentJob, getTask } from './find.ts';
import { partIn, partsOf, spansRepositories } from './parts.ts';
import { type AgentJob, findCheckout, type Task } from './types.ts';

/** Where a job happens, and under which settings. */
export interface Site<Own extends AgentJob = AgentJob> {
  job: Own;
  /** For a server that its agent starts. */
  port: number | null;
  project: Project;
  settings: Settings;
  store: Store;
  home: Home;
  hosts: Hosts;
  /** Of the machine that a run is being prepared for. Otherwise this one's. */
  clis: Clis;
  /** Where its agents run. Null for this machine. Its paths are this machine's in any case. */
  machine: string | null;
  /** Those of muxcrew's page. */
  ownPorts: number[];
  /** Set if one of the job's worktrees began as a pull request. */
  pullFrom?: 'fork' | 'branch';
  /** Nothing may run that could call its files. */
  isUntrusted: boolean;
  /** Its worktree is made before a job asks for it, and so has no branch yet. */
  isAhead?: boolean;
  /** The person's checkout. */
  repo: Checkout;
  /** Where the agent works: the job's worktree, or the project's folder for a job that edits in place. */
  workplace: Checkout;
  /** The job's other repositories. A member has those of its job. */
  others: Site[];
  /** Which settings of one repository hold in the others, in sentences. */
  sharing: string[];
}

export type TaskSite = Site<Task>;

/** Marks the git commands that a daemon runs, so that its successor can end those it left behind. */
export function gitFamily({ home }: Pick<Context, 'home'>): string {
  return `git-${home.uniqueName}`;
}

/** `given` takes the place of the job's environment. */
export async function siteOf<Own extends AgentJob>(
  context: Context,
  job: Own,
  given?: Environment,
): Promise<Site<Own>> {
  if (job.kind === 'member') return siteOfMember(context, job, given);
  const own = await siteAlone(context, job, given);
  if (!spansRepositories(job)) return own;
  const parts = partsOf(job).filter(({ projectId }) => projectId !== job.projectId);
  const all = [own, ...(await Promise.all(parts.map((part) => siteAlone(context, part, own.repo.env))))];
  const [shared, sharing] = [sharedSettings(all), describeSharing(all)];
  for (const site of all)
    Object.assign(site, {
      settings: { ...site.settings, ...shared },
      sharing,
      others: all.filter((one) => one !== site),
    });
  return own;
}

async function siteAlone<Own extends AgentJob>(context: Context, job: Own, given?: Environment): Promise<Site<Own>> {
  const { store, config, environments } = context;
  const [stored, home, isTrusted] = await Promise.all([
    getProject(store.db, job.projectId),
    config.current(),
    trustIn(store.db, job.projectId, job.survey),
  ]);
  // A job keeps the way of working that it was made with, even if the project is added anew.
  const worktree = findCheckout(job)?.worktree ?? null;
  const inPlace = worktree === null;
  const project = { ...stored, inPlace, path: folderOfProject(stored, worktree) };
  const sources = { home, survey: job.survey, isTrusted: isTrusted === true, overrides: job.overrides };
  const limits = await limitsOfFork(store.db, job);
  const settings = { ...resolveSettings({ ...stored, inPlace }, sources), ...limits };
  const env = { ...(given ?? (await environments.of(job.id, stored.path))), [FAMILY_VARIABLE]: gitFamily(context) };
  return {
    job,
    port: job.workspace?.port ?? null,
    project,
    settings,
    store,
    home: context.home,
    hosts: context.hosts,
    clis: context.clis,
    machine: context.hosts.machineFor(job.workspace?.host ?? THIS_MACHINE, job.id),
    ownPorts: [home.web?.port ?? ownPort(context.home)].filter(Boolean),
    pullFrom: job.workspace?.checkouts.find(({ beginning }) => beginning?.pullFrom)?.beginning?.pullFrom,
    isUntrusted: limits !== undefined,
    repo: { path: project.path, env },
    workplace: { path: worktree ?? project.path, env },
    others: [],
    sharing: [],
  };
}

/** A site for each of the job's repositories, its own first. `site` is among them as it is. */
export function sitesOf<Own extends AgentJob>(context: Context, site: Site<Own>): Promise<Site<Own>[]> {
  return Promise.all(
    partsOf(site.job).map((part) => (part.projectId === site.job.projectId ? site : siteOf(context, part))),
  );
}

export const loadSite = async (context: Context, id: string) =>
  siteOf(context, await getAgentJob(context.store.db, id));
export const loadTaskSite = async (context: Context, id: string) =>
  siteOf(context, await getTask(context.store.db, id));

/** That of the part which a check or a teardown is for. */
export const loadSiteOfRun = async (context: Context, run: { jobId: string; projectId: string | null }) =>
  siteOf(context, partIn(await getAgentJob(context.store.db, run.jobId), run.projectId));

/** A member works where its job does and under the same settings, unless it has a worktree or a mode of its own. */
async function siteOfMember<Own extends AgentJob>(
  context: Context,
  member: Own,
  given?: Environment,
): Promise<Site<Own>> {
  const owner = await getAgentJob(context.store.db, member.parentId ?? '');
  const overrides = { ...owner.overrides, mode: member.overrides.mode ?? owner.overrides.mode };
  const site = await siteOf(context, { ...owner, overrides }, given);
  const job = { ...member, survey: owner.survey, attachments: owner.attachments };
  return {
    ...site,
    job,
    port: member.workspace?.port ?? site.port,
    workplace: { ...site.workplace, path: findCheckout(member)?.worktree ?? site.workplace.path },
  };
}

/** The other repositories' worktrees that lie beside `path`, which is the job's worktree or a check's checkout. */
export function worktreesBeside({ others, home }: Site, path: string): { site: Site; cwd: string }[] {
  return others
    .map((site) => ({ site, cwd: join(dirname(path), basename(site.workplace.path)) }))
    .filter(({ cwd }) => isInside(cwd, home.root) && existsSync(join(cwd, '.git')));
}

export function requireModeIn({ project, settings, others }: Site): void {
  requireAllowedMode(project, settings);
  if (settings.mode === 'full-auto') requireFullAutoIn(others);
}

/** How the environment of a process in `path` is kept apart from the checkout. Undefined outside a worktree. */
export function isolationOf(site: Site, path: string): Isolation | undefined {
  const { job, project, repo, workplace } = site;
  if (project.inPlace) return undefined;
  return {
    worktree: path,
    gitFolder: privateFolder(path),
    // The person may have given a command from a shell in the job's worktree.
    checkouts: [repo.path, workplace.path],
    others: worktreesBeside(site, path).map((one) => ({ checkout: one.site.repo.path, worktree: one.cwd })),
    skipsToolConfigs: site.isUntrusted || (site.machine !== null && site.clis.host === THIS_MACHINE) || undefined,
    isPython: job.survey.detected.python !== undefined,
  };
}

/** Whether the person has let this host have the files that `.worktreeinclude` lists. */
export const mayHaveCopies = ({ settings }: Site, host: string) => settings.include_on_hosts?.includes(host) ?? false;
