import { type Command, InvalidArgumentError } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { describeState, ENDED_STATES, isFinished, JOB_STATES, type JobState } from '../../../work/jobs/states.ts';
import { addCommand, type Job, type Session } from '../session.ts';
import { renderOutcome } from '../views/job.ts';
import { watchJob } from '../watch.ts';

const LONGEST_TIMEOUT_SECONDS = 2_000_000;

export function define(program: Command): void {
  addCommand(
    program,
    'wait <job>',
    'wait until a job is in a state; fails if it ends otherwise',
    'wait k3fa --until review,waiting --timeout 600',
  )
    .option('--until <states>', `one or more of ${JOB_STATES.join(', ')}`, parseStates, [
      'review',
      'done',
    ] as JobState[])
    .option('--timeout <seconds>', 'give up after this long', parseSeconds)
    .handle(wait);
}

async function wait(
  session: Session,
  id: string,
  { until, timeout }: { until: JobState[]; timeout?: number },
): Promise<void> {
  let job: Job = await session.call('jobs.get', { id });
  // A state can be over before the job is read again, so the events count as well.
  let wasPassed = false;
  let latest: Pick<Job, 'state' | 'reason'> | undefined;
  let announced: string | undefined;
  const isWanted = () =>
    wasPassed || until.includes(job.state) || (until.includes('done') && job.state === 'waiting' && isFinished(job));
  const signal = timeout === undefined ? undefined : AbortSignal.timeout(Math.ceil(timeout * 1000));
  await watchJob(session, job, () => isWanted() || isFinished(job), {
    signal,
    // Reading the job at each of its moves would slow those moves down.
    isChange: (event) =>
      event.type === 'job.state'
        ? [...until, ...ENDED_STATES, 'waiting'].includes(event.state)
        : event.type.startsWith('decision.'),
    onJob: (now) => {
      job = now;
      if (isWanted() || job.decisions[0]?.id === announced) return;
      announced = job.decisions[0]?.id;
      if (announced) process.stderr.write(`Job ${job.id} needs you: muxcrew inbox\n`);
    },
    onEvents: (events) => {
      for (const event of events) if (event.type === 'job.state') latest = event;
      wasPassed ||= events.some((event) => event.type === 'job.state' && until.includes(event.state));
    },
  }).catch((error) => signal?.aborted || Promise.reject(error));
  if (signal?.aborted && latest) job = { ...job, state: latest.state, reason: latest.reason };
  await session.print(job, () => (isWanted() ? renderOutcome(job, session.paint) : ''));
  if (isWanted()) return;
  const lateness = signal?.aborted ? `Timed out after ${timeout} s. ` : '';
  throw new Refusal(
    'conflict',
    `${lateness}Job ${job.id} did not reach ${until.join(' or ')}: it ${describeState(job.state)}${job.reason ? `: ${job.reason}` : '.'}`,
  );
}

function parseStates(list: string): JobState[] {
  return list.split(',').map((name) => {
    const state = JOB_STATES.find((known) => known === name.trim());
    if (!state) throw new InvalidArgumentError(`The states are ${JOB_STATES.join(', ')}.`);
    return state;
  });
}

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (text.trim() && seconds >= 0 && seconds <= LONGEST_TIMEOUT_SECONDS) return seconds;
  throw new InvalidArgumentError(`Give a number of seconds, up to ${LONGEST_TIMEOUT_SECONDS}.`);
}
