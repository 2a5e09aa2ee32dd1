import type { Command } from 'commander';
import { addCommand, withSession } from '../session.ts';
import { renderOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'retry <job>',
    'take a failed or cancelled job up again, with its files and conversation',
    'retry k3fa',
  )
    .option('--check <command>', 'use this check from now on')
    .action(
      withSession(async (session, id: string, { check }: { check?: string }) => {
        const job = await session.call('jobs.retry', { id, check, env: session.env });
        await session.print(job, () => renderOutcome(job, session.paint));
      }),
    );
}
