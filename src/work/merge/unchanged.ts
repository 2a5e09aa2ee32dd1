// A job that has changed nothing. If its agent said something, that may be a question, so the person reads it first.
import type { Tx } from '../../system/db/store.ts';
import type { Task } from '../jobs/types.ts';
import { moveJob } from '../jobs/write.ts';

/** A routine's words are its report, and a job of its that waited would hold up its next firings. */
export const needsReply = ({ summary, sessionId, crew, origin }: Task) =>
  Boolean(summary?.trim() && (sessionId || crew)) && origin !== 'routine';

/** `kept` says why its worktree stays. */
export function finishUnchanged(tx: Tx, job: Task, kept = ''): Promise<Task> {
  return moveJob(tx, job, 'done', {
    status: { kind: 'no-changes', left: { worktree: kept } },
    diffSize: null,
    cleanup: kept ? 'kept' : 'due',
  });
}
