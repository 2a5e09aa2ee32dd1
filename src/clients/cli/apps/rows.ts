import { InvalidArgumentError } from 'commander';
import { asText, ID_FIELD } from '../../../apps/manifest.ts';
import { barsFromZero } from '../../../lib/markdown/charts.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { plural } from '../../../lib/text/quantities.ts';
import type { Session } from '../session.ts';
import { renderTable } from '../views/table.ts';

type Row = Record<string, unknown>;

export function collectPair(typed: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(typed) ?? [];
  if (!name) throw new InvalidArgumentError('Write each as field=value.');
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} is given twice.`);
  return { ...earlier, [name]: value };
}

async function render(session: Session, app: string, model: string, rows: Row[]): Promise<string> {
  const { manifest } = await session.call('apps.get', { app });
  const fields = [ID_FIELD, ...(manifest.models.find(({ name }) => name === model)?.fields ?? [])];
  const columns = fields.map(({ name, type }) => ({
    title: name.toUpperCase(),
    shrinksTo: type === 'text' || type === 'json' ? 10 : undefined,
  }));
  return renderTable(
    columns,
    rows.map((row) => fields.map((field) => asText(field, row[field.name]))),
    session.paint.dim,
  );
}

export async function listRows(
  session: Session,
  app: string,
  model: string,
  options: { where?: string[]; search?: string; sort?: string; limit?: number; offset?: number },
): Promise<void> {
  const { rows, count } = await session.call('rows.list', {
    app,
    model,
    limit: session.isJson ? 10_000 : 100,
    ...options,
  });
  await session.print(rows, () => render(session, app, model, rows));
  if (rows.length < count) session.warn(`${rows.length} of ${plural(count, 'row')}. See --limit and --offset.`);
}

export async function addRow(session: Session, app: string, model: string, values: Row): Promise<void> {
  const row = await session.call('rows.add', { app, model, values: Array.isArray(values) ? {} : values });
  await session.print(row, () => render(session, app, model, [row]));
}

export async function setRow(session: Session, app: string, model: string, id: number, values: Row): Promise<void> {
  const row = await session.call('rows.update', { app, model, id, values });
  await session.print(row, () => render(session, app, model, [row]));
}

export async function removeRow(session: Session, app: string, model: string, id: number): Promise<void> {
  const row = await session.call('rows.remove', { app, model, id });
  await session.print(row, async () => `Deleted:\n${await render(session, app, model, [row])}`);
}

export async function drawChart(
  session: Session,
  app: string,
  given: string | undefined,
  { where }: { where?: string[] },
): Promise<void> {
  const view =
    given ?? (await session.call('apps.get', { app })).manifest.views.find(({ kind }) => kind === 'chart')?.name;
  if (!view) throw new Refusal('missing', `${app} has no chart.`);
  const points = await session.call('rows.chart', { app, view, where });
  const bars = barsFromZero(
    points.map(({ value }) => Number(value)),
    30,
  );
  const rows = points.map(({ label, value }, index) => [label, value || 'none', bars[index] ?? '']);
  await session.print(points, () =>
    renderTable([{ title: 'GROUP', shrinksTo: 10 }, 'VALUE', ''], rows, session.paint.dim),
  );
}
