import { Pencil, Table } from 'lucide-react';
import { useLocation, useSearchParams } from 'wouter';
import { type AppView, asText, type Field, fieldIn, type Model } from '../../../../apps/manifest.ts';
import { plural } from '../../../../lib/text/quantities.ts';
import type { App, Output } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { to } from '../../data/url.ts';
import { Button, Empty, Loaded } from '../../parts/basics.tsx';
import { Text } from '../../parts/fields.tsx';
import { RowForm } from './form.tsx';
import { isRowChange, localTime, spaced, titled } from './rows.ts';

const AT_ONCE = 100;

/** Its filter, order, page and open row are all in the address, so they outlast a reload and a visit to a row. */
export function List({ app, view }: { app: App; view: Extract<AppView, { kind: 'list' }> }) {
  const model = app.manifest.models.find(({ name }) => name === view.model) as Model;
  const [[path, navigate], [parameters]] = [useLocation(), useSearchParams()];
  const { where = '', sort = view.sort, from, row } = Object.fromEntries(parameters);
  const addressWith = (changes: Record<string, string>) => to(path, { ...Object.fromEntries(parameters), ...changes });
  const show = (changes: Record<string, string>) => navigate(addressWith({ from: '', ...changes }), { replace: true });
  const open = (id: unknown) => navigate(addressWith({ row: String(id) }), { state: { isFromList: true } });
  function close(): void {
    // The person may have left while the row was being saved.
    if (new URLSearchParams(location.search).get('row') !== row) return;
    if (history.state?.isFromList) history.back();
    else navigate(addressWith({ row: '' }), { replace: true });
  }

  const offset = Number(from) || 0;
  const search = {
    search: where.trim(),
    searchIn: view.columns,
    zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
  const listing = { app: app.id, model: model.name, ...search, sort, offset, limit: AT_ONCE };
  const live = useLive('rows.list', row ? undefined : listing, isRowChange);
  const fields = view.columns.flatMap((name) => fieldIn(model, name) ?? []);
  if (row) return <RowForm app={app} model={model} id={row === 'new' ? undefined : Number(row)} close={close} />;
  return (
    <>
      <div className="options">
        <Text
          label="Filter"
          type="search"
          placeholder="words, or id:gt:10"
          value={where}
          onValue={(typed) => show({ where: typed })}
        />
        <Button className="primary" onClick={() => open('new')}>
          New {spaced(model.name)}
        </Button>
      </div>
      <Loaded from={live}>
        {({ rows, count, labels }) =>
          count === 0 ? (
            <Empty icon={Table} title="No rows.">
              {where ? 'None fits the filter.' : 'What you add is listed here.'}
            </Empty>
          ) : (
            <>
              <RowTable {...{ fields, rows, labels, sort, open }} sortBy={(order) => show({ sort: order })} />
              <div className="row faint">
                {rows.length < count && rows.length > 0 && `${offset + 1} to ${offset + rows.length} of `}
                {plural(count, 'row')}
                {offset > 0 && (
                  <Button onClick={() => show({ from: `${Math.max(0, offset - AT_ONCE)}` })}>Previous</Button>
                )}
                {offset + AT_ONCE < count && (
                  <Button onClick={() => show({ from: `${offset + AT_ONCE}` })}>Next</Button>
                )}
              </div>
            </>
          )
        }
      </Loaded>
    </>
  );
}

interface TableProps extends Pick<Output<'rows.list'>, 'rows' | 'labels'> {
  fields: Field[];
  sort: string | undefined;
  sortBy(order: string): void;
  open(id: unknown): void;
}

function RowTable({ fields, rows, labels, sort, sortBy, open }: TableProps) {
  function textOf(field: Field, value: unknown): string {
    if (field.type === 'datetime' && value) return localTime(String(value));
    return (field.target && labels[field.name]?.[String(value)]) ?? asText(field, value);
  }
  return (
    <div className="rows">
      <table>
        <thead>
          <tr>
            <th>Row</th>
            {fields.map(({ name, type }) => (
              <th
                key={name}
                className={type}
                aria-sort={sort === name ? 'ascending' : sort === `-${name}` ? 'descending' : undefined}
              >
                <Button onClick={() => sortBy(sort === name ? `-${name}` : name)}>
                  {titled(name)}
                  {sort === name ? ' ↑' : sort === `-${name}` ? ' ↓' : ''}
                </Button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={String(row.id)}>
              <td>
                <Button className="quiet" aria-label={`Edit row ${row.id}`} onClick={() => open(row.id)}>
                  <Pencil />
                  {String(row.id)}
                </Button>
              </td>
              {fields.map((field) => (
                <td key={field.name} className={field.type}>
                  {textOf(field, row[field.name])}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
