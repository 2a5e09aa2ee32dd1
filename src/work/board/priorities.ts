/** The order of the queue, first to last. */
export const PRIORITIES = ['high', 'normal', 'low'] as const;
export type Priority = (typeof PRIORITIES)[number];

export const RANKS: Record<Priority, number> = { high: 1, normal: 0, low: -1 };

export const PLACES = ['first', 'last', 'before', 'after'] as const;
export type Place = (typeof PLACES)[number];
