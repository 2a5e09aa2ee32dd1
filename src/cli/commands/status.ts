import type { Command } from 'commander';
import { addCommand, withSession } from '../session.ts';
import { printStatus } from '../status.ts';

export function define(program: Command): void {
  addCommand(program, 'status', 'tell whether the daemon runs', 'status --json').action(
    withSession((session) => printStatus(session)),
  );
}
