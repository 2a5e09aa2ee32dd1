import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { printStatus } from '../status.ts';

export function define(program: Command): void {
  addCommand(program, 'up', 'start the daemon; other commands do so when they need it', 'up').handle(
    async (session) => {
      await session.call('daemon.status', {});
      await printStatus(session);
    },
  );
}
