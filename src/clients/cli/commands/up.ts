import type { Command } from 'commander';
import { addCommand, withSession } from '../session.ts';
import { printStatus } from '../status.ts';

export function define(program: Command): void {
  addCommand(program, 'up', 'start the daemon; other commands do so when they need it', 'up').action(
    withSession(async (session) => {
      await session.call('daemon.status', {});
      await printStatus(session);
    }),
  );
}
