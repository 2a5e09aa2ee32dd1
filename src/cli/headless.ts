import { ENDED_STATES } from '../jobs/states.ts';
import { printable } from '../text/printable.ts';
import { oneLine } from '../text/visible.ts';
import type { Job, Session } from './session.ts';
import { watchJob } from './watch.ts';

/** Only the agent's last words go to stdout, so that a script can use them. */
export async function printResult(session: Session, first: Job): Promise<void> {
  const note = (text: string) => process.stderr.write(`${text}\n`);
  const told = new Set<string>();
  function onJob({ decisions }: Job): void {
    for (const { id, title } of decisions.filter((one) => one.kind !== 'merge' && !told.has(one.id))) {
      told.add(id);
      note(`It waits for you: ${oneLine(title)} See: muxcrew inbox`);
    }
  }
  const job = await watchJob(session, first, ({ state }) => state === 'review' || ENDED_STATES.includes(state), {
    onJob,
  });
  const hasSucceeded = job.state === 'review' || job.state === 'done';
  await session.print(job, () => (hasSucceeded ? printable(job.summary ?? '') : ''));
  note(`${job.id}  ${job.state}${job.reason ? `: ${printable(job.reason)}` : ''}`);
  if (!hasSucceeded) process.exitCode = 1;
}
