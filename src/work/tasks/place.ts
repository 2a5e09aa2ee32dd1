// Where a new task will work: in which repositories, from which branches and in which worktrees.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { Context } from '../../core/context.ts';
import { locateFolder, requireProject } from '../../core/projects/find.ts';
import { worktreesIn } from '../../core/projects/neighbours.ts';
import { resolveSettings, trustIn } from '../../core/projects/settings.ts';
import { type Survey, surveyCommit } from '../../core/projects/survey.ts';
import type { Project } from '../../core/projects/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { currentBranch, listBranches } from '../../system/git/repository.ts';
import type { Checkout } from '../../system/git/run.ts';
import { commonFolder } from '../../system/git/worktree.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { NewCheckout } from '../jobs/write.ts';
import { type Beginning, BLANK_PART } from '../workspaces/tables.ts';
import { chooseBranch } from './branch-name.ts';

export interface Place {
  project: Project;
  base: string;
  /** The base's last commit. */
  tip: string;
  /** The names of its repository's branches. */
  branches: string[];
  branchPattern?: string;
  survey: Survey;
  beginning?: Beginning;
  stackedOn?: string | null;
}

/** The base is the branch that is checked out, unless another is named. */
export async function lookAtBase(project: Project, env: Environment, named?: string): Promise<Place> {
  const repo: Checkout = { path: project.path, env };
  // Surveyed at once, because waiting to learn the commit first would add a git call to every start.
  const [branches, survey] = await Promise.all([
    listBranches(repo),
    surveyCommit(repo, named ? `refs/heads/${named}` : 'HEAD').catch(() => undefined),
  ]);
  const base = branches.find(({ name, isCurrent }) => (named ? name === named : isCurrent));
  if (base)
    return {
      project,
      base: base.name,
      tip: base.commit,
      branches: branches.map(({ name }) => name),
      survey: survey ?? (await surveyCommit(repo, base.commit)),
    };
  if (named) {
    const words = `${repo.path} has no local branch ${named} to merge into. See: git branch`;
    throw new Refusal('missing', words, { base: words });
  }
  const unborn = await currentBranch(repo);
  throw new Refusal(
    'conflict',
    unborn
      ? `The branch ${unborn} in ${repo.path} has no commit yet, and a job starts from one. Commit your files, or run: muxcrew project add`
      : `HEAD is detached in ${repo.path}, so there is no branch to merge into. Check one out: git switch BRANCH. Or name it with --base`,
  );
}

/** The other repositories of a job. Their paths may be relative to its project. Nothing is added unless all are fit. */
export async function lookAtOthers(
  context: Context,
  own: Project,
  paths: string[],
  env: Environment,
  bases: Record<string, string> = {},
): Promise<Place[]> {
  if (paths.length === 0) return [];
  const refuse = (words: string) => new Refusal('invalid', words, { also: words });
  if (own.inPlace)
    throw refuse('This project is edited in place, and a job over several repositories needs worktrees.');
  const roots = new Set<string>();
  for (const given of paths) {
    const path = resolve(own.path, given.replace(/^~(?=\/)/, env.HOME ?? homedir()));
    const { root, project } = existsSync(path) ? await locateFolder(context, path) : {};
    if (!root) throw refuse(`${path} is not in a git repository. Name the folder of one.`);
    if (project?.inPlace) throw refuse(`${root} is edited in place, so it cannot be part of another project's job.`);
    if (root !== own.path) roots.add(root);
  }
  const all = [own.path, ...roots];
  for (const [index, root] of all.entries())
    for (const earlier of all.slice(0, index)) {
      if (commonFolder(earlier) === commonFolder(root))
        throw refuse(`${earlier} and ${root} are checkouts of one repository. Leave one out.`);
      // Some file systems take names in either case for the same.
      if (basename(earlier).toLowerCase() === basename(root).toLowerCase())
        throw refuse(
          `${earlier} and ${root} have one folder name, and their worktrees would lie side by side. Rename one.`,
        );
    }
  const home = await context.config.read();
  return Promise.all(
    [...roots].map(async (root) => {
      const place = await lookAtBase(await requireProject(context, root), env, bases[root]);
      const { project, survey } = place;
      const isTrusted = (await trustIn(context.store.db, project.id, survey)) === true;
      return {
        ...place,
        branchPattern: resolveSettings(project, { home, survey, isTrusted, overrides: {} }).branch_pattern,
      };
    }),
  );
}

export function worktreesFor({ home }: Context, jobId: string, places: Place[]): string[] {
  const repositories = places.map(({ project, survey }) => ({ path: project.path, neighbours: survey.neighbours }));
  return worktreesIn(join(home.worktrees, jobId), repositories);
}

/** The checkouts of a new job, its own first. */
export function checkoutsFor(context: Context, job: { id: string; title: string }, places: Place[]): NewCheckout[] {
  const worktrees = worktreesFor(context, job.id, places);
  return places.map(({ project, base, branches, branchPattern = '', survey, beginning, stackedOn }, index) => ({
    projectId: project.id,
    base,
    beginning,
    stackedOn,
    worktree: worktrees[index] as string,
    branch: chooseBranch(branchPattern, job, branches),
    part: index === 0 ? null : { ...BLANK_PART, survey },
  }));
}
