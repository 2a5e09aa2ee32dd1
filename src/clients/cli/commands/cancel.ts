import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { THIS_MACHINE } from '../../../core/hosts/names.ts';
import { addCommand, type Job } from '../session.ts';
import { printOutcome } from '../views/job.ts';
import { hasNoProcess, watchJob } from '../watch.ts';

const HOST_POLL_MS = 200;

const isOver = (job: Job) => hasNoProcess(job) || job.state !== 'cancelled' || job.hostFault !== null;

export function define(program: Command): void {
  addCommand(program, 'cancel <job>', 'end the agent and all it started; its work is kept', 'cancel k3fa').handle(
    async (session, prefix: string) => {
      let job = await session.call('jobs.cancel', { id: prefix });
      // A link that drops is not among the job's events.
      while (job.host !== THIS_MACHINE && !isOver(job)) {
        await sleep(HOST_POLL_MS);
        job = await session.call('jobs.get', { id: job.id });
      }
      job = await watchJob(session, job, isOver);
      if (job.hostFault && !hasNoProcess(job))
        session.tell(`What still runs there is stopped once ${job.host} is back.`);
      await printOutcome(session, job);
    },
  );
}
