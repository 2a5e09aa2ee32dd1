import type { Command } from 'commander';
import { wholeNumber } from '../numbers.ts';
import { rewind } from '../rewind.ts';
import { addCommand } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'rewind <job>',
    "stop a job's agent and put its files as they were at a checkpoint",
    'rewind k3fa 4',
  )
    .argument('<checkpoint>', 'a number from: muxcrew checkpoints JOB', wholeNumber)
    .handle((session, id: string, to: number) => rewind(session, id, to));
}
