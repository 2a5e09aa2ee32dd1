import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { printContenders } from '../views/contenders.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'compare <job>',
    'compare the jobs of its bake-off on diff, check, time and cost',
    'compare k3fa',
  ).handle(async (session, id: string) =>
    printContenders(session, await session.call('bakeoff.compare', { id }), 'muxcrew diff JOB · muxcrew pick JOB'),
  );
}
