import type { AppView } from '../../../../apps/manifest.ts';
import { useLive } from '../../data/live.ts';
import { Empty, Loaded } from '../../parts/basics.tsx';
import { isRowChange } from './list.tsx';
import { hueOf, Line, Pie, sharesOf } from './plots.tsx';

const percent = new Intl.NumberFormat('en', { style: 'percent', minimumFractionDigits: 1 });
const spaced = (name: string) => name.replaceAll('_', ' ');

interface ChartProps {
  app: string;
  view: Extract<AppView, { kind: 'chart' }>;
}

/** The exact figures always stand in a table. Only the drawing uses doubles. */
export function Chart({ app, view: { name, shape, groupBy, measure, of } }: ChartProps) {
  return (
    <Loaded from={useLive('rows.chart', { app, view: name }, isRowChange)}>
      {(points) => {
        const values = points.map(({ value }) => Number(value));
        const shares = sharesOf(points);
        if (points.length === 0) return <Empty>No rows.</Empty>;
        return (
          <>
            {shape === 'line' && <Line points={points} />}
            {shape === 'pie' && <Pie shares={shares} />}
            <div className="rows">
              <table className={shape === 'bar' ? 'figures bars' : 'figures'}>
                <thead>
                  <tr>
                    <th>{spaced(groupBy)}</th>
                    <th className="decimal">{of ? `${measure} of ${spaced(of)}` : measure}</th>
                    {shape === 'bar' && <td />}
                    {shape === 'pie' && <th className="decimal">share</th>}
                  </tr>
                </thead>
                <tbody>
                  {points.map(({ label, value }, index) => (
                    <tr key={`${label} ${value}`}>
                      <td>
                        {shape === 'pie' && (
                          <span aria-hidden style={{ color: hueOf(index) }}>
                            ●{' '}
                          </span>
                        )}
                        {label}
                      </td>
                      <td className="decimal">{value}</td>
                      {shape === 'pie' && <td className="decimal">{percent.format(shares[index] ?? 0)}</td>}
                      {shape === 'bar' && (
                        <td>
                          <meter
                            aria-label={label}
                            className={Number(value) < 0 ? 'negative' : undefined}
                            value={Math.abs(Number(value))}
                            max={Math.max(...values.map(Math.abs))}
                          />
                        </td>
                      )}
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
