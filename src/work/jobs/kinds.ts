/** Conversations that are not on the board. But for the members of a team or a workflow, they only read. */
const THREAD_KINDS = ['chat', 'research', 'mention', 'watch', 'manager', 'member', 'wiki', 'design'] as const;
const SERVICE_KINDS = ['preview', 'app'] as const;

/** What the API calls a job. One of the kind `job` is a task. */
export const KINDS = ['job', ...THREAD_KINDS, ...SERVICE_KINDS] as const;
export type ThreadKind = (typeof THREAD_KINDS)[number];
export type ServiceKind = (typeof SERVICE_KINDS)[number];

/** Who filed it. `outside` is any text that the person has not written or asked one of their agents here for. */
export const ORIGINS = ['person', 'agent', 'routine', 'outside'] as const;
export type Origin = (typeof ORIGINS)[number];

/** What the API gives as a service's engine. */
export const NO_ENGINE = 'none';
