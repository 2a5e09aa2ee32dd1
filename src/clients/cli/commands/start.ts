import type { Command } from 'commander';
import { addCommand, withSession } from '../session.ts';
import { renderOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(program, 'start <job>', 'start a job from the backlog', 'start k3fa').action(
    withSession(async (session, id: string) => {
      const job = await session.call('jobs.retry', { id, env: session.env });
      await session.print(job, () => renderOutcome(job, session.paint));
    }),
  );
}
