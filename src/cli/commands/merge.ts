import type { Command } from 'commander';
import { Refusal } from '../../refusal.ts';
import { printable } from '../../text/printable.ts';
import { addCommand, type Job, type Session, withSession } from '../session.ts';
import { renderOutcome } from '../views/job.ts';
import { watchJob } from '../watch.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'merge <job>',
    'land a job in review, once the merged result passes the check',
    'merge k3fa',
  ).action(withSession(merge));
}

async function merge(session: Session, id: string): Promise<void> {
  let lastReason: string | null = null;
  function onJob({ state, reason }: Job): void {
    if (state === 'merging' && reason && reason !== lastReason) session.tell(session.paint.dim(printable(reason)));
    lastReason = reason;
  }
  const approved = await session.call('jobs.merge', { id, env: session.env });
  const job = await watchJob(session, approved, ({ state, cleanup }) => state !== 'merging' && cleanup !== 'due', {
    onJob,
  });
  await session.print(job, () => (job.landed ? renderOutcome(job, session.paint) : ''));
  if (!job.landed)
    throw new Refusal(
      'conflict',
      `Job ${job.id} did not land, and is ${job.state === 'review' ? 'back in review' : job.state}: ${job.reason}`,
    );
}
