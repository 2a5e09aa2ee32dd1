import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { addCommand } from '../session.ts';
import { printOutcome } from '../views/job.ts';
import { isSettled, watchJob } from '../watch.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'discard <job>',
    "remove a job's worktree and branch, keeping a recovery ref",
    'discard k3fa',
  ).handle(async (session, id: string) => {
    const job = await watchJob(session, await session.call('jobs.discard', { id }), isSettled);
    if (job.cleanup === 'kept') throw new Refusal('conflict', `Job ${job.id}: ${job.reason}`);

    await printOutcome(session, job);
  });
}
