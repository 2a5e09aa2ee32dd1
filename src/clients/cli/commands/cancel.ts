import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { printOutcome } from '../views/job.ts';
import { hasNoProcess, watchJob } from '../watch.ts';

export function define(program: Command): void {
  addCommand(program, 'cancel <job>', 'end the agent and all it started; its work is kept', 'cancel k3fa').handle(
    async (session, id: string) => {
      const cancelled = await session.call('jobs.cancel', { id });
      const job = await watchJob(session, cancelled, (now) => hasNoProcess(now) || now.state !== 'cancelled');
      await printOutcome(session, job);
    },
  );
}
