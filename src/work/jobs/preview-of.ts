import { digestOf } from '../../lib/digest.ts';

/** A preview has an id of its own, so that it has a window and a log while the job's own runs come and go. */
export const previewIdOf = (jobId: string) => `p${digestOf(['preview', jobId]).slice(0, 7)}`;
