import { plural } from './quantities.ts';

interface UpstreamStatus {
  branch: string;
  upstream: string;
  ahead: number;
  behind: number;
  fault: string | null;
}

/** Whether there is anything to say of a base and its upstream. */
export const isNoteworthy = ({ ahead, behind, fault }: UpstreamStatus) => ahead > 0 || behind > 0 || fault !== null;

const isGone = (fault: string | null) => /couldn't find remote ref/.test(fault ?? '');

/** A branch that follows one of another name is never pushed to it. */
export const canPush = ({ branch, upstream, ahead, fault }: UpstreamStatus) =>
  ahead > 0 && upstream.endsWith(`/${branch}`) && !isGone(fault);

/** Like "main is 1 commit ahead of and 2 behind origin/main". */
export function describeUpstream({ branch, upstream, ahead, behind, fault }: UpstreamStatus): string {
  const gaps = [
    ahead > 0 && `${plural(ahead, 'commit')} ahead of`,
    behind > 0 && `${ahead > 0 ? behind : plural(behind, 'commit')} behind`,
  ].filter(Boolean);
  const doubt =
    fault === null ? '' : `, which ${isGone(fault) ? 'is gone from its remote' : 'could not be fetched just now'}`;
  return `${branch} is ${gaps.join(' and ') || 'level with'} ${upstream}${doubt}`;
}
