import type { Command } from 'commander';
import { rewind } from '../rewind.ts';
import { addCommand } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'undo <job>',
    "stop a job's agent and take its last change back; again for the one before",
    'undo k3fa',
  ).handle((session, id: string) => rewind(session, id));
}
