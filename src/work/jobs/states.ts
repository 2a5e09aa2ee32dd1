export const JOB_STATES = [
  'backlog',
  'queued',
  'running',
  'waiting',
  'checking',
  'review',
  'merging',
  'done',
  'failed',
  'cancelled',
] as const;

export type JobState = (typeof JOB_STATES)[number];

/** Every move a job can make. */
const MOVES: Record<JobState, readonly JobState[]> = {
  backlog: ['queued', 'waiting', 'checking', 'failed', 'cancelled'],
  queued: ['backlog', 'running', 'waiting', 'checking', 'failed', 'cancelled'],
  // A thread has no check, so it is done when its agent is.
  running: ['waiting', 'checking', 'done', 'queued', 'failed', 'cancelled'],
  waiting: ['running', 'checking', 'done', 'queued', 'failed', 'cancelled'],
  checking: ['review', 'done', 'queued', 'waiting', 'failed', 'cancelled'],
  // A pull request can be merged elsewhere, even after its job was cancelled.
  review: ['merging', 'checking', 'queued', 'waiting', 'done', 'cancelled'],
  merging: ['done', 'review', 'checking', 'failed', 'cancelled'],
  // Only a job that landed nothing can be taken up again.
  done: ['queued', 'waiting'],
  failed: ['backlog', 'queued', 'waiting', 'checking', 'cancelled'],
  cancelled: ['backlog', 'queued', 'waiting', 'checking', 'done'],
};

export const ENDED_STATES: readonly JobState[] = ['done', 'failed', 'cancelled'];

export const UNENDED_STATES = JOB_STATES.filter((state) => !ENDED_STATES.includes(state));

/** The states in which a job goes on by itself, or has a process. */
export const ACTIVE_STATES: readonly JobState[] = ['queued', 'running', 'waiting', 'checking', 'merging'];

/** Staying in a state, with a new reason, is always allowed. */
export function canMove(from: JobState, to: JobState): boolean {
  return from === to || MOVES[from].includes(to);
}

/** A state as it follows a job's name in a sentence. */
export function describeState(state: JobState): string {
  return (
    { backlog: 'is in the backlog', review: 'is in review', failed: 'has failed', cancelled: 'was cancelled' }[
      state as string
    ] ?? `is ${state}`
  );
}

/** It has ended, or its agent has had its say and only the person's reply could bring more. */
export const isFinished = ({ state, status }: { state: JobState; status?: { kind: string } | null }) =>
  ENDED_STATES.includes(state) || status?.kind === 'asks-reply' || status?.kind === 'asks-you';
