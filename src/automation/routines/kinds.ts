export const ROUTINE_KINDS = ['chat', 'research', 'task', 'watch', 'manager'] as const;

export const DEFAULT_STARTS = 2;
