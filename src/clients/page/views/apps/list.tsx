import { Pencil, Table } from 'lucide-react';
import { useState } from 'react';
import { type AppView, asText, type Field, fieldIn, labelOf, type Model } from '../../../../apps/manifest.ts';
import { plural } from '../../../../lib/text/quantities.ts';
import type { App } from '../../data/api.ts';
import { ofType, useLive } from '../../data/live.ts';
import { useParameter } from '../../data/url.ts';
import { capitalized } from '../../data/words.ts';
import { Button, Empty, Loaded } from '../../parts/basics.tsx';
import { Text } from '../../parts/fields.tsx';
import { type Row, RowForm } from './form.tsx';

const AT_ONCE = 100;
export const isRowChange = ofType(/^app\./);

export function List({ app, view }: { app: App; view: Extract<AppView, { kind: 'list' }> }) {
  const model = app.manifest.models.find(({ name }) => name === view.model) as Model;
  const [[filter = '', setFilter], [sort = view.sort, setSort]] = [useParameter('where'), useParameter('sort')];
  const [offset, setOffset] = useState(0);
  const [open, setOpen] = useState<Row | 'new'>();
  const where = filter ? [filter.includes(':') ? filter : `${labelOf(model)}:contains:${filter}`] : [];
  const live = useLive(
    'rows.list',
    { app: app.id, model: model.name, where, sort, offset, limit: AT_ONCE },
    isRowChange,
  );
  const fields = view.columns.flatMap((name) => fieldIn(model, name) ?? []);
  if (open)
    return <RowForm app={app} model={model} row={open === 'new' ? undefined : open} close={() => setOpen(undefined)} />;
  return (
    <>
      <div className="options">
        <Text
          label="Filter"
          type="search"
          placeholder="words, or id:gt:10"
          value={filter}
          onChange={({ target }) => {
            setFilter(target.value);
            setOffset(0);
          }}
        />
        <Button className="primary" onClick={() => setOpen('new')}>
          New {model.name.replaceAll('_', ' ')}
        </Button>
      </div>
      <Loaded from={live}>
        {({ rows, count }) =>
          count === 0 ? (
            <Empty icon={Table} title="No rows.">
              {filter ? 'None fits the filter.' : 'What you add is listed here.'}
            </Empty>
          ) : (
            <>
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
                          <Button onClick={() => setSort(sort === name ? `-${name}` : name)}>
                            {capitalized(name.replaceAll('_', ' '))}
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
                          <Button className="quiet" aria-label={`Edit row ${row.id}`} onClick={() => setOpen(row)}>
                            <Pencil />
                            {String(row.id)}
                          </Button>
                        </td>
                        {fields.map((field) => (
                          <td key={field.name} className={field.type}>
                            <Cell app={app} field={field} value={row[field.name]} />
                          </td>
                        ))}
                      </tr>
                    ))}
                  </tbody>
                </table>
              </div>
              <div className="row faint">
                {plural(count, 'row')}
                {offset > 0 && <Button onClick={() => setOffset(offset - AT_ONCE)}>Previous</Button>}
                {offset + AT_ONCE < count && <Button onClick={() => setOffset(offset + AT_ONCE)}>Next</Button>}
              </div>
            </>
          )
        }
      </Loaded>
    </>
  );
}

function Cell({ app, field, value }: { app: App; field: Field; value: unknown }) {
  const target = app.manifest.models.find(({ name }) => name === field.target);
  const other = useLive(
    'rows.list',
    target && value !== null ? { app: app.id, model: target.name, where: [`id:eq:${value}`] } : undefined,
    ofType(/^app\.changed/),
  ).value?.rows[0];
  if (target && other) return String(other[labelOf(target)] ?? value);
  return field.type === 'datetime' && value ? new Date(String(value)).toLocaleString() : asText(field, value);
}
