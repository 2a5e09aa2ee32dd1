import type { Command } from 'commander';
import { rewind } from '../rewind.ts';
import { addCommand, withSession } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'undo <job>',
    "stop a job's agent and take its last change back; again for the one before",
    'undo k3fa',
  ).action(withSession((session, id: string) => rewind(session, id)));
}
