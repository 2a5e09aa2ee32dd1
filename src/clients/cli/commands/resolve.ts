import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'resolve <job>',
    'bring the base into a job in review, and have its agent resolve the conflicts',
    'resolve k3fa',
  ).handle(async (session, id: string) =>
    printOutcome(session, await session.call('jobs.resolve', { id, env: session.env })),
  );
}
