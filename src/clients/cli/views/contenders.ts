import { FIGURES, figuresOf } from '../../../work/bakeoff/describe.ts';
import type { Output } from '../../shared/client.ts';
import { statePainter } from '../../shared/print.ts';
import type { Session } from '../session.ts';
import { type Cell, renderTable } from './table.ts';

export function printContenders(session: Session, all: Output<'bakeoff.compare'>, next: string): Promise<void> {
  const { paint } = session;
  const columns = ['JOB', 'ON', 'STATE', ...FIGURES, { title: 'NOTE', shrinksTo: 10 }];
  const rows = all.map((one): Cell[] => [
    one.id,
    one.name,
    [one.state, statePainter(one.state, paint)],
    ...figuresOf(one),
    [(one.reason ?? one.summary)?.trim().split('\n')[0] ?? '', paint.dim],
  ]);
  return session.print(
    all,
    async () => `${await renderTable(columns, rows, paint.dim)}\n${paint.dim(`next: ${next}`)}`,
  );
}
