/**
 * All but `job` are threads: they have no worktree, are not on the board, and but for the members of a crew only read. They are rows of
 * the same table, so the queue, the caps, the inbox and the commands for a job serve them unchanged.
 */
export const KINDS = [
  'job',
  'chat',
  'research',
  'mention',
  'watch',
  'manager',
  'preview',
  'member',
  'wiki',
  'design',
  'app',
] as const;
export type Kind = (typeof KINDS)[number];

/** Who filed it. `outside` is any text that the person has not written or asked one of their agents here for. */
export const ORIGINS = ['person', 'agent', 'routine', 'outside'] as const;
export type Origin = (typeof ORIGINS)[number];

export function isThread({ kind }: { kind: Kind }): boolean {
  return kind !== 'job';
}

export function onlyReads(job: { kind: Kind; isPlanning: boolean }): boolean {
  return job.isPlanning || (isThread(job) && job.kind !== 'member');
}

/** The job whose spend, grants, attachments and environment these are. A member's are those of its job. */
export function ownerOf({ id, kind, parentId }: { id: string; kind: Kind; parentId: string | null }): string {
  return kind === 'member' && parentId ? parentId : id;
}
