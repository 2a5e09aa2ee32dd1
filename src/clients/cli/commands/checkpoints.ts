import type { Command } from 'commander';
import { timeSince } from '../../shared/print.ts';
import { addCommand, type Session } from '../session.ts';
import { printTable } from '../views/table.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'checkpoints <job>',
    "list the states that a job's files have been in",
    'checkpoints k3fa',
  ).handle(list);
}

async function list(session: Session, id: string): Promise<void> {
  const all = await session.call('jobs.checkpoints', { id });
  const columns = ['#', 'AGE', 'COMMIT', { title: 'THE FILES', shrinksTo: 20 }];
  const rows = all.map(({ number, at, commit, label }) => [String(number), timeSince(at), commit.slice(0, 10), label]);
  await printTable(session, all, columns, rows, 'It has no checkpoints.');
}
