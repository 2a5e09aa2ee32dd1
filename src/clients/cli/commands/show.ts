import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { renderJob } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(program, 'show <job>', 'show a job and its open decisions', 'show k3fa').handle(
    async (session, id: string) => {
      const job = await session.call('jobs.get', { id });
      await session.print(job, () => renderJob(job, session.paint));
    },
  );
}
