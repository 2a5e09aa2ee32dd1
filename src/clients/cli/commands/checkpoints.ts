import type { Command } from 'commander';
import { duration } from '../../../lib/text/quantities.ts';
import { addCommand, type Session, withSession } from '../session.ts';
import { renderTable } from '../views/table.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'checkpoints <job>',
    "list the states that a job's files have been in",
    'checkpoints k3fa',
  ).action(withSession(list));
}

async function list(session: Session, id: string): Promise<void> {
  const all = await session.call('jobs.checkpoints', { id });
  const columns = [{ title: '#' }, { title: 'AGE' }, { title: 'COMMIT' }, { title: 'THE FILES', shrinksTo: 20 }];
  const rows = all.map(({ number, at, commit, label }) => [
    String(number),
    duration(Date.now() - Date.parse(at)),
    commit.slice(0, 10),
    label,
  ]);
  await session.print(all, () =>
    all.length > 0 ? renderTable(columns, rows, session.paint.dim) : 'It has no checkpoints.',
  );
}
