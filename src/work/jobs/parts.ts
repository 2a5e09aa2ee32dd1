// A job has a part in each of its repositories. A part is the job as that repository sees it, with its project, its
// checkout and its own commit, message and landing. So whatever works on a job in one repository works on a part.
import { basename } from 'node:path';
import { Refusal } from '../../lib/refusal.ts';
import { checkoutOf, isTask, type Job, type Task } from './types.ts';

export const wholeOf = <Own extends Job>(job: Own): Own => ((isTask(job) && job.whole) || job) as Own;

export const spansRepositories = (job: Job) => (job.workspace?.checkouts.length ?? 0) > 1;

/** The job itself, and then its parts in other repositories, by name. */
export function partsOf<Own extends Job>(job: Own): Own[] {
  const whole = wholeOf(job);
  if (!isTask(whole) || !spansRepositories(whole)) return [whole];
  const others = whole.workspace.checkouts
    .toSorted((one, other) => one.worktree.localeCompare(other.worktree))
    // `--check` is for the repository that it was given in.
    .flatMap(({ projectId, part }) =>
      part
        ? { ...whole, ...part, projectId, whole, folder: null, overrides: { ...whole.overrides, check: undefined } }
        : [],
    );
  return [whole, ...others] as Own[];
}

export function partIn<Own extends Job>(job: Own, projectId: string | null): Own {
  return partsOf(job).find((part) => part.projectId === projectId) ?? wholeOf(job);
}

/** The name of its repository's folder, which its worktree has too. Only a job over several repositories needs one. */
export const repositoryOf = (part: Job) => basename(checkoutOf(part).worktree);

/** What a diff, a card or a comment puts before a part's paths. They are then as the agent sees them. */
export const prefixOf = (part: Job) => (wholeOf(part) === part ? '' : `../${repositoryOf(part)}/`);

/** The part that holds such a path, and the path from the top of its repository. */
export function locatePath<Own extends Job>(job: Own, path: string): { part: Own; path: string } {
  if (!path.startsWith('../') || !spansRepositories(job)) return { part: wholeOf(job), path };
  const part = partsOf(job).find((one) => path.startsWith(`../${repositoryOf(one)}/`));
  if (!part) throw new Refusal('missing', `${path} is in none of the repositories of job ${job.id}.`);
  return { part, path: path.slice(`../${repositoryOf(part)}/`.length) };
}

/** A part's base, in words. */
export function baseOf(part: Job): string {
  const { base } = checkoutOf(part);
  return spansRepositories(part) ? `${base} of ${repositoryOf(part)}` : base;
}

/** The part whose base the job's status is about, as when its check fails there. */
export function partInStatus(job: Task): Task {
  const base = job.status && 'base' in job.status && job.status.base;
  return partsOf(job).find((part) => baseOf(part) === base) ?? job;
}

/** Some base may be moving this very moment. */
export const isLanding = (job: Task) => job.state === 'merging' && partsOf(job).some(({ landing }) => landing);

export const PARTLY_LANDED = 'Part of it has landed';

/** What has landed of a job that is not done, in a sentence. */
export function describePartialLanding(job: Job): string | undefined {
  const landed = partsOf(job).flatMap((part) => {
    const commits = spansRepositories(part) ? checkoutOf(part).landed : [];
    return commits.length > 0 ? `on ${baseOf(part)} as ${commits.map((one) => one.slice(0, 8)).join(' and ')}` : [];
  });
  return landed.length > 0 ? `${PARTLY_LANDED}, ${landed.join(', and ')}. The rest has not.` : undefined;
}
