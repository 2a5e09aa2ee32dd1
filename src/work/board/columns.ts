import type { JobState } from '../jobs/states.ts';

export const COLUMNS = ['backlog', 'progress', 'review', 'done'] as const;
export type Column = (typeof COLUMNS)[number];

/** Where each state shows on the board. */
export const STATES_OF: Record<Column, readonly JobState[]> = {
  backlog: ['backlog'],
  progress: ['queued', 'running', 'waiting', 'checking'],
  review: ['review', 'merging'],
  done: ['done', 'failed', 'cancelled'],
};

export function columnOf(state: JobState): Column {
  return COLUMNS.find((column) => STATES_OF[column].includes(state)) as Column;
}
