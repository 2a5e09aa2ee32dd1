import { printable } from '../../lib/text/printable.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { ENDED_STATES } from '../../work/jobs/states.ts';
import type { Job, Session } from './session.ts';
import { watchJob } from './watch.ts';

/** Only the agent's last words go to stdout, so that a script can use them. */
export async function printResult(session: Session, first: Job): Promise<void> {
  const note = (text: string) => process.stderr.write(`${text}\n`);
  // Nobody is there to answer, so a job that waits for a person is left waiting.
  const stopped = await watchJob(
    session,
    first,
    ({ state, decisions }) =>
      state === 'review' || ENDED_STATES.includes(state) || (state === 'waiting' && decisions.length > 0),
  );
  const job = await takeReply(session, stopped);
  if (job.state === 'waiting') note(`It waits for you: ${oneLine(job.decisions[0]?.title ?? '')} See: muxcrew inbox`);
  const hasSucceeded = job.state === 'review' || job.state === 'done';
  await session.print(job, () => (hasSucceeded ? printable(job.summary ?? '') : ''));
  note(`${job.id}  ${job.state}${job.reason ? `: ${printable(job.reason)}` : ''}`);
  if (!hasSucceeded) process.exitCode = 1;
}

/** The words are about to be printed, so they need no card in the inbox. */
async function takeReply(session: Session, job: Job): Promise<Job> {
  const reply = job.decisions.find(({ kind }) => kind === 'reply');
  if (!reply) return job;
  await session.call('decisions.answer', { id: reply.id, options: ['done'] });
  return session.call('jobs.get', { id: job.id });
}
