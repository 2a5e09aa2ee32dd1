import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(program, 'start <job>', 'start a job from the backlog', 'start k3fa').handle(async (session, id: string) =>
    printOutcome(session, await session.call('jobs.retry', { id, env: session.env })),
  );
}
