/**
 * All but `job` are threads: conversations that only read, have no worktree and are not on the board. They are rows of
 * the same table, so the queue, the caps, the inbox and the commands for a job serve them unchanged.
 */
export const KINDS = ['job', 'chat', 'research', 'mention', 'watch', 'manager', 'preview'] as const;
export type Kind = (typeof KINDS)[number];

/** Who filed it. `outside` is any text that the person has not written or asked one of their agents here for. */
export const ORIGINS = ['person', 'agent', 'routine', 'outside'] as const;
export type Origin = (typeof ORIGINS)[number];

export function isThread({ kind }: { kind: Kind }): boolean {
  return kind !== 'job';
}
