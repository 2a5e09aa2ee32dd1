import { digestOf } from '../../lib/digest.ts';

/** A preview is a thread of its job, so that it has a window and a log while the job's own runs come and go. */
export const previewIdOf = (jobId: string) => `p${digestOf(['preview', jobId]).slice(0, 7)}`;
