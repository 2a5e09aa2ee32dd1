// How a job's status speaks of its pull requests.

export interface NamedPull {
  number: number;
  /** Such as " of lib", in a job over several repositories. */
  where?: string;
}

export type PullFacts = NamedPull & { checks: { state: string }[]; end?: 'merged' | 'closed' };
export type MergedPull = NamedPull & { commit: string };

const nameOf = ({ number, where = '' }: NamedPull) => `pull request #${number}${where}`;

export function describePull(pull: PullFacts): string {
  const ends = { merged: 'has merged', closed: 'was closed without a merge' };
  return `${nameOf(pull)} ${pull.end ? ends[pull.end] : `is open${countChecks(pull.checks)}`}`;
}

export const describeMerged = (pull: MergedPull) => `as ${pull.commit.slice(0, 8)}, by ${nameOf(pull)}`;

function countChecks(checks: { state: string }[]): string {
  const counts = ['failed', 'stopped', 'pending', 'passed'].flatMap((state) => {
    const count = checks.filter((check) => check.state === state).length;
    return count > 0 ? `${count} ${state}` : [];
  });
  return counts.length > 0 ? `; its checks: ${counts.join(', ')}` : '';
}
