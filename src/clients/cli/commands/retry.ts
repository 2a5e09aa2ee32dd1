import type { Command } from 'commander';
import type { Input } from '../../shared/client.ts';
import { addFieldOptions, withUnset } from '../job-options.ts';
import { addCommand } from '../session.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  const command = addCommand(
    program,
    'retry <job>',
    'take up a job that failed, was cancelled or met a red base, or move one to another engine or host',
    'retry k3fa',
    'retry k3fa --engine opencode',
    'retry k3fa --host box',
  );
  addFieldOptions(command, 'run', { isEdit: true }).handle(
    async (session, id: string, options: Omit<Input<'jobs.retry'>, 'id'>) =>
      printOutcome(session, await session.call('jobs.retry', { ...withUnset(options), id, env: session.env })),
  );
}
