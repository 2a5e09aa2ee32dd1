import type { Command } from 'commander';
import { addCommand, withSession } from '../session.ts';
import { renderJob } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(program, 'show <job>', 'show a job and its open decisions', 'show k3fa').action(
    withSession(async (session, id: string) => {
      const job = await session.call('jobs.get', { id });
      await session.print(job, () => renderJob(job, session.paint));
    }),
  );
}
