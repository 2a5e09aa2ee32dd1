import type { Command } from 'commander';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'dashboard', 'the whole crew on one screen; plain muxcrew opens it too', 'dashboard --all')
    .option('-a, --all', 'start with the jobs of every project')
    .handle(open);
}

async function open(session: Session, options: { all?: boolean }): Promise<void> {
  if (session.isJson || !session.isInteractive || session.env.TERM === 'dumb')
    return (await import('./ls.ts')).listJobs(session, options);
  await (await import('../dashboard.ts')).showDashboard(session, options);
}
