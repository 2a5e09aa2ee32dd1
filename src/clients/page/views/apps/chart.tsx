import type { AppView } from '../../../../apps/manifest.ts';
import type { Point } from '../../../../apps/rows/chart.ts';
import { useLive } from '../../data/live.ts';
import { Empty, Loaded } from '../../parts/basics.tsx';
import { Bar, hueOf, Line, Pie, sharesOf } from './plots.tsx';
import { isRowChange, spaced } from './rows.ts';

const percent = new Intl.NumberFormat('en', { style: 'percent', minimumFractionDigits: 1 });

type ChartView = Extract<AppView, { kind: 'chart' }>;

export function Chart({ app, view }: { app: string; view: ChartView }) {
  return (
    <Loaded from={useLive('rows.chart', { app, view: view.name }, isRowChange)}>
      {(points) => (points.length === 0 ? <Empty>No rows.</Empty> : <Figures view={view} points={points} />)}
    </Loaded>
  );
}

/** The exact figures always stand in a table. Only the drawing uses doubles. */
function Figures({ view: { shape, groupBy, measure, of }, points }: { view: ChartView; points: Point[] }) {
  const [values, shares] = [points.map(({ value }) => Number(value)), sharesOf(points)];
  return (
    <>
      {shape === 'line' && <Line points={points.filter(({ value, groups }) => value && !groups)} />}
      {shape === 'pie' && <Pie shares={shares} />}
      {shape === 'pie' && values.some((value) => value < 0) && (
        <p className="faint">A negative figure has no slice. The shares are of the positive ones.</p>
      )}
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
              // biome-ignore lint/suspicious/noArrayIndexKey: two rows that a ref points at can have the same label.
              <tr key={index} className={Number(value) < 0 ? 'negative' : undefined}>
                <td>
                  {shape === 'pie' && Number(value) > 0 && (
                    <span aria-hidden style={{ color: hueOf(index) }}>
                      ●{' '}
                    </span>
                  )}
                  {label}
                </td>
                <td className="decimal">{value || 'none'}</td>
                {shape === 'pie' && (
                  <td className="decimal">{Number(value) < 0 ? 'none' : percent.format(shares[index] ?? 0)}</td>
                )}
                {shape === 'bar' && (
                  <td>
                    <Bar value={Number(value)} among={values} />
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
