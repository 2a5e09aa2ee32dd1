/** What a report can be split by. */
export const GROUPINGS = ['project', 'job', 'agent', 'engine', 'model', 'tier', 'feature'] as const;
export type Grouping = (typeof GROUPINGS)[number];
