/** When someone is told of a decision: as it opens, or only if it is still open after the wait. */
export const NOTICE_TIMES = ['now', 'wait'] as const;
export type NoticeTime = (typeof NOTICE_TIMES)[number];

/** Long enough for someone who is watching a job to answer it. */
export const DEFAULT_WAIT_SECONDS = 60;
