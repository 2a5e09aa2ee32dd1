import type { AppView } from '../../../../apps/manifest.ts';
import { useLive } from '../../data/live.ts';
import { Empty, Loaded } from '../../parts/basics.tsx';
import { isRowChange } from './list.tsx';

const hueOf = (index: number) => `oklch(0.68 0.13 ${190 + 137.5 * index})`;

/** The exact figures always stand in a table. Only the drawing uses doubles. */
export function Chart({
  app,
  view: { name, shape, groupBy, measure, of },
}: {
  app: string;
  view: Extract<AppView, { kind: 'chart' }>;
}) {
  return (
    <Loaded from={useLive('rows.chart', { app, view: name }, isRowChange)}>
      {(points) => {
        const values = points.map(({ value }) => Number(value));
        if (points.length === 0) return <Empty>No rows.</Empty>;
        return (
          <>
            {shape === 'line' && <Line values={values} />}
            {shape === 'pie' && <Pie values={values.map((value) => Math.max(0, value))} />}
            <div className="rows">
              <table className={shape === 'bar' ? 'bars' : undefined}>
                <thead>
                  <tr>
                    <th>{groupBy}</th>
                    <th className="decimal">{of ? `${measure} of ${of}` : measure}</th>
                    {shape === 'bar' && <td />}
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
                      {shape === 'bar' && (
                        <td>
                          <meter
                            aria-label={label}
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

function Line({ values }: { values: number[] }) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const heightOf = (value: number) => 100 - (100 * (value - low)) / (high - low || 1);
  const points = values.map((value, index) => `${(300 * index) / Math.max(1, values.length - 1)},${heightOf(value)}`);
  return (
    <svg className="plot" viewBox="-4 -4 308 108" role="img" aria-label="A line of the figures below">
      <path d={`M0 ${heightOf(0)}h300`} stroke="var(--line)" />
      <polyline
        points={[points[0], ...points].join(' ')}
        fill="none"
        stroke="currentColor"
        strokeWidth={2}
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    </svg>
  );
}

function Pie({ values }: { values: number[] }) {
  const sumTo = (end: number) => values.slice(0, end).reduce((sum, value) => sum + value, 0);
  const whole = sumTo(values.length) || 1;
  const slices = values.map((value, index) => ({ value, start: sumTo(index), colour: hueOf(index) }));
  return (
    <svg className="plot" viewBox="-50 -50 100 100" role="img" aria-label="A pie of the figures below">
      {slices.map(({ value, start, colour }) => (
        <circle
          key={colour}
          r={25}
          fill="none"
          stroke={colour}
          strokeWidth={50}
          pathLength={whole}
          strokeDasharray={`${value} ${whole}`}
          strokeDashoffset={-start}
          transform="rotate(-90)"
        />
      ))}
    </svg>
  );
}
