import type { Command } from 'commander';
import { landJob } from '../land.ts';
import { addCommand, type Session } from '../session.ts';
import { printOutcome } from '../views/job.ts';
import { watchJob } from '../watch.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'revert <job>',
    'take a landed job back with a new commit, once that passes the check',
    'revert k3fa',
  )
    .option('--review', 'leave the revert in review')
    .handle(revert);
}

async function revert(session: Session, id: string, { review }: { review?: boolean }): Promise<void> {
  const filed = await session.call('jobs.revert', { id, env: session.env });
  const job = await watchJob(session, filed, ({ state }) => state !== 'checking' && state !== 'merging');
  // A revert that an agent has worked on needs a review.
  const isMechanical = job.runs.every(({ engine }) => engine === null);
  if (job.state === 'review' && isMechanical && !review) return landJob(session, job.id);
  await printOutcome(session, job);
  if (job.state !== 'done' && !(review && job.state === 'review')) {
    session.tell(`The revert has not landed. It goes on as job ${job.id}.`);
    process.exitCode = 1;
  }
}
