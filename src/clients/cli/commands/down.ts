import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { printStatus } from '../status.ts';

export function define(program: Command): void {
  addCommand(program, 'down', 'stop the daemon; agents go on, and nothing they do is lost', 'down', 'down --all')
    .option('--all', 'also stop the agents, tmux and Postgres; retry takes their jobs up again')
    .handle(async (session, { all = false }: { all?: boolean }) => {
      const { mayRunElsewhere, shutDown } = await import('../local/shutdown.ts');
      // Only a daemon can reach them.
      const unreached =
        all && mayRunElsewhere(session.home)
          ? await session.call('hosts.stopAgents', {}).catch(() => ['other hosts'])
          : [];
      await shutDown(session.home, all);
      if (unreached.length > 0)
        session.tell(`Agents may go on at ${unreached.join(', ')}, which could not be reached.`);
      await printStatus(
        session,
        all ? 'The daemon, its agents, tmux and Postgres are stopped.' : 'The daemon is stopped. Agents at work go on.',
      );
    });
}
