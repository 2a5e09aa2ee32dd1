import type { Conflict, Job } from '../jobs/tables.ts';
import { shorten } from '../text/clip.ts';

const READY = 'ready to merge';
const OVERTAKEN = 'it has come to conflict with';

export const readyReason = (isChecked: boolean) => (isChecked ? READY : `${READY}, unchecked`);

/** The reason of a job in review, as its base moves. One that tells of a failed merge stays. */
export function readinessOf({ id, state, reason, base, check }: Job, conflicts: Conflict[]): { reason?: string } {
  if (state !== 'review' || ![READY, OVERTAKEN].some((start) => reason?.startsWith(start))) return {};
  const files = conflicts.find(({ jobId }) => jobId === null)?.files.join(', ');
  if (!files) return { reason: readyReason(check !== null) };
  return { reason: `${OVERTAKEN} ${base} in ${shorten(files, 300)}.\nTo have it resolved: muxcrew resolve ${id}` };
}
