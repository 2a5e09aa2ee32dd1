import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(program, 'pick <job>', 'keep this job of a bake-off, and discard the others', 'pick k3fa').handle(
    async (session, id: string) => printOutcome(session, await session.call('bakeoff.pick', { id })),
  );
}
