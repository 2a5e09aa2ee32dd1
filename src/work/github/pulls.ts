// A job has a pull request in each repository that it has published a change to.
import { partsOf, repositoryOf, spansRepositories } from '../jobs/parts.ts';
import type { Status } from '../jobs/status.ts';
import type { Task } from '../jobs/types.ts';
import type { JobChange } from '../jobs/write.ts';
import type { Pull } from '../tasks/tables.ts';

export type Published = Task & { pull: Pull };

export const publishedParts = (job: Task) => partsOf(job).filter((part): part is Published => part.pull !== null);

export const routeOf = ({ repository, number }: Pick<Pull, 'repository' | 'number'>) =>
  `repos/${repository}/pulls/${number}`;

/** It follows a number or a name, where that alone would not tell the repository. */
export const ofRepository = (part: Task) => (spansRepositories(part) ? ` of ${repositoryOf(part)}` : '');

export function namePulls(parts: Published[]): string {
  const names = parts.map((part) => `#${part.pull.number}${ofRepository(part)}`);
  return `pull request${parts.length > 1 ? 's' : ''} ${names.join(' and ')}`;
}

/** It is to be given with the whole job. */
function inEveryPull(job: Task, change: (pull: Pull) => Partial<Pull>): JobChange {
  const parts = Object.fromEntries(
    publishedParts(job).map(({ projectId, pull }) => [projectId, { pull: { ...pull, ...change(pull) } }]),
  );
  return { ...parts[job.projectId], parts };
}

/** GitHub's ids are unique across repositories, so every pull request of the job can hold them all. */
export const markSeen = (job: Task, ids: string[], more: Partial<Pull> = {}) =>
  inEveryPull(job, ({ seen }) => ({ ...more, seen: [...seen, ...ids] }));

/** Where its pull requests stand, while one is open. */
export function openStatus(job: Task): Status {
  const [first, ...others] = publishedParts(job).map((part) => {
    const { number, checks, isOpen, mergedAs } = part.pull;
    const end = isOpen ? undefined : mergedAs ? ('merged' as const) : ('closed' as const);
    return { number, checks, end, where: ofRepository(part) || undefined };
  });
  return { kind: 'pull-open', number: 0, checks: [], ...first, ...(others.length > 0 && { others }) };
}
