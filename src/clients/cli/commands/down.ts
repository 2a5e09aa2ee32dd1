import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { printStatus } from '../status.ts';

export function define(program: Command): void {
  addCommand(program, 'down', 'stop the daemon; agents go on, and nothing they do is lost', 'down', 'down --all')
    .option('--all', 'also stop the agents, tmux and Postgres; retry takes their jobs up again')
    .handle(async (session, { all = false }: { all?: boolean }) => {
      const { shutDown } = await import('../local/shutdown.ts');
      await shutDown(session.home, all);
      await printStatus(
        session,
        all ? 'The daemon, its agents, tmux and Postgres are stopped.' : 'The daemon is stopped. Agents at work go on.',
      );
    });
}
