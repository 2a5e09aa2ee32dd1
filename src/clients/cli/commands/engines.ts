import type { Command } from 'commander';
import { printable } from '../../../lib/text/printable.ts';
import { addCommand, type Session } from '../session.ts';
import { type Cell, renderTable } from '../views/table.ts';

const COLUMNS = ['ENGINE', 'STATE', 'VERSION', { title: 'LOGIN', shrinksTo: 12 }, { title: 'CAN', shrinksTo: 30 }];
const ABILITIES = {
  plan: 'plan',
  steer: 'steer',
  editCommand: 'edit',
  images: 'images',
  reportCost: 'cost',
  takeOver: 'takeover',
  list: 'resume',
  fork: 'fork',
};

export function define(program: Command): void {
  addCommand(
    program,
    'engines',
    'show which agent CLIs are installed and logged in, and what each can do',
    'engines',
  ).handle(list);
}

async function list(session: Session): Promise<void> {
  const { paint } = session;
  const engines = await session.call('engines.list', { env: session.env });
  await session.print(engines, async () => {
    const rows = engines.map(({ id, usable, installed, version, login, can }): Cell[] => [
      id,
      usable ? ['ready', paint.green] : installed ? ['not ready', paint.yellow] : ['missing', paint.dim],
      version ?? '',
      login ?? '',
      Object.entries(ABILITIES)
        .flatMap(([key, word]) => (can[key] ? word : []))
        .join(' '),
    ]);
    const notes = engines.flatMap(({ fault, warning }) => [
      fault && paint.dim(printable(fault)),
      warning && paint.yellow(printable(warning)),
    ]);
    return [await renderTable(COLUMNS, rows, paint.dim), '', ...notes.filter(Boolean)].join('\n').trimEnd();
  });
}
