import { setTimeout as sleep } from 'node:timers/promises';
import { isTransient } from '../../core/api/transport.ts';
import type { StreamedEvent } from '../shared/client.ts';
import type { Job, Session } from './session.ts';

const changesTheJob = ({ type }: StreamedEvent) => /^(job\.|decision\.|run\.ended$|runner\.started$)/.test(type);

export interface WatchOptions {
  signal?: AbortSignal;
  /** Replays from this event on, in place of only what is new. */
  after?: number;
  onEvents?(events: StreamedEvent[]): void;
  /** After which events the job is read again. By default, all that change it. */
  isChange?(event: StreamedEvent): boolean;
  /** Sees the job as it is at first, and after each change. */
  onJob?(job: Job): void;
}

/** Follows a job until it is as wanted. It outlasts a daemon's restart, but never starts one. */
export async function watchJob(
  session: Session,
  first: Job,
  isReached: (job: Job) => boolean,
  options: WatchOptions = {},
): Promise<Job> {
  const { signal, after = first.seq, onEvents, onJob, isChange = changesTheJob } = options;
  const onAway = () => process.stderr.write('The daemon is away; waiting for it. To start it: muxcrew up\n');
  onJob?.(first);
  // What it said on its way there is still to be shown.
  if (isReached(first) && onEvents)
    for await (const events of session.client.events({ after, jobId: first.id, follow: false })) onEvents(events);
  if (isReached(first)) return first;
  for await (const events of session.client.events({ after, jobId: first.id, signal, onAway })) {
    onEvents?.(events);
    if (!events.some(isChange)) continue;
    const job = await readWithRetry(session, first.id, signal);
    // A job that is ahead of the events seen so far will be read again when they come.
    if (onEvents && (await hasUnseenChange(session, job, events, isChange))) continue;
    onJob?.(job);
    if (isReached(job)) return job;
  }
  return first;
}

async function hasUnseenChange(
  { client }: Session,
  job: Job,
  seen: StreamedEvent[],
  isChange: typeof changesTheJob,
): Promise<boolean> {
  try {
    for await (const events of client.events({ after: seen.at(-1)?.seq ?? 0, jobId: job.id, follow: false })) {
      if (events.some(isChange)) return true;
    }
  } catch (error) {
    if (!isTransient(error)) throw error;
  }
  return false;
}

async function readWithRetry({ client }: Session, id: string, signal: AbortSignal | undefined): Promise<Job> {
  for (;;) {
    try {
      return await client.call('jobs.get', { id });
    } catch (error) {
      if (!isTransient(error)) throw error;
      await sleep(200, undefined, { signal });
    }
  }
}

/** Its clean-up is over, or waits for a host that is away. */
export const isSettled = ({ cleanup, hostFault }: Job) => cleanup !== 'due' || hostFault !== null;

export function hasNoProcess(job: Job): boolean {
  return job.runs.every(({ state }) => state === 'ended');
}
