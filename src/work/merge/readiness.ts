import { shorten } from '../../lib/text/clip.ts';
import type { CheckResult, Conflict, Job } from '../jobs/tables.ts';

const READY = 'ready to merge';
const OVERTAKEN = 'it has come to conflict with';

export const readyReason = (check: CheckResult | null) =>
  check?.passed ? READY : `${READY}, ${check ? 'with its check failing' : 'unchecked'}`;

/** The reason of a job in review, as its base moves. One that tells of a failed merge stays. */
export function readinessOf({ id, state, reason, base, check }: Job, conflicts: Conflict[]): { reason?: string } {
  if (state !== 'review' || ![READY, OVERTAKEN].some((start) => reason?.startsWith(start))) return {};
  const files = conflicts.find(({ jobId }) => jobId === null)?.files.join(', ');
  if (!files) return { reason: readyReason(check) };
  return { reason: `${OVERTAKEN} ${base} in ${shorten(files, 300)}.\nTo have it resolved: muxcrew resolve ${id}` };
}
