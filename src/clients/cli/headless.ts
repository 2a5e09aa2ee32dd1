import { printable } from '../../lib/text/printable.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { ENDED_STATES } from '../../work/jobs/states.ts';
import type { Job, Session } from './session.ts';
import { watchJob } from './watch.ts';

/** Only the agent's last words go to stdout, so that a script can use them. */
export async function printResult(session: Session, first: Job): Promise<void> {
  const note = (text: string) => process.stderr.write(`${text}\n`);
  // Nobody is there to answer, so a job that waits for a person is left waiting.
  const job = await watchJob(
    session,
    first,
    ({ state, decisions }) =>
      state === 'review' || ENDED_STATES.includes(state) || (state === 'waiting' && decisions.length > 0),
  );
  if (job.state === 'waiting') note(`It waits for you: ${oneLine(job.decisions[0]?.title ?? '')} See: muxcrew inbox`);
  const hasSucceeded = job.state === 'review' || job.state === 'done';
  await session.print(job, () => (hasSucceeded ? printable(job.summary ?? '') : ''));
  note(`${job.id}  ${job.state}${job.reason ? `: ${printable(job.reason)}` : ''}`);
  if (!hasSucceeded) process.exitCode = 1;
}
