import type { Command } from 'commander';
import { addCommand, withSession } from '../session.ts';
import { renderOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'interrupt <job>',
    "end the agent's turn; it then waits for your next message",
    'interrupt k3fa',
  ).action(
    withSession(async (session, id: string) => {
      const job = await session.call('jobs.interrupt', { id });
      await session.print(job, () => renderOutcome(job, session.paint));
    }),
  );
}
