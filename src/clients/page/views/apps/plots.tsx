import type { Point } from '../../../../apps/rows/chart.ts';
import { shorten } from '../../../../lib/text/clip.ts';

const LABEL_LENGTH = 22;
const [WIDTH, HEIGHT] = [300, 100];
/** Past this many, dots would hide the line. */
const MOST_DOTS = 40;
const DATE = /^\d{4}-\d\d-\d\d/;

export const hueOf = (index: number) => `oklch(0.68 0.13 ${190 + 137.5 * index})`;

/** Each value's part of the whole, from 0 to 1. A negative one has none. */
export function sharesOf(points: Point[]): number[] {
  const sizes = points.map(({ value }) => Math.max(0, Number(value)));
  const whole = sizes.reduce((sum, size) => sum + size, 0) || 1;
  return sizes.map((size) => size / whole);
}

/** It starts at zero, which lies further right the lower the least of the values is. */
export function Bar({ value, among }: { value: number; among: number[] }) {
  const [low, high] = [Math.min(0, ...among), Math.max(0, ...among)];
  const across = (size: number) => `${(100 * size) / (high - low || 1)}%`;
  return (
    <svg className="bar" aria-hidden="true">
      <rect x={across(Math.min(0, value) - low)} width={across(Math.abs(value))} y="15%" height="70%" />
      <line x1={across(-low)} x2={across(-low)} y2="100%" />
    </svg>
  );
}

export function Line({ points }: { points: Point[] }) {
  const values = points.map(({ value }) => Number(value));
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const heightOf = (value: number) => HEIGHT - (HEIGHT * (value - low)) / (high - low || 1);
  const exactly = (value: number) => points[values.indexOf(value)]?.value ?? '0';
  const places = placesOf(points);
  const dots = points.map((point, index) => ({
    ...point,
    x: WIDTH * (places[index] ?? 0),
    y: heightOf(Number(point.value)),
  }));
  return (
    <svg
      className="plot"
      viewBox={`-4 -18 ${WIDTH + 8} ${HEIGHT + 52}`}
      role="img"
      aria-label="A line of the figures below"
    >
      <path d={`M0 0h${WIDTH}M0 ${HEIGHT}h${WIDTH}`} stroke="var(--line)" />
      <path d={`M0 ${heightOf(0)}h${WIDTH}`} stroke="var(--line-strong)" />
      {low < 0 && high > 0 && (
        <text x={WIDTH} y={heightOf(0) - 4} textAnchor="end">
          0
        </text>
      )}
      <text y={-6}>{exactly(high)}</text>
      <text y={HEIGHT + 15}>{exactly(low)}</text>
      <text y={HEIGHT + 30}>{shorten(points[0]?.label ?? '', LABEL_LENGTH)}</text>
      {points.length > 1 && (
        <text x={WIDTH} y={HEIGHT + 30} textAnchor="end">
          {shorten(points.at(-1)?.label ?? '', LABEL_LENGTH)}
        </text>
      )}
      <polyline
        points={dots.map(({ x, y }) => `${x},${y}`).join(' ')}
        fill="none"
        stroke="currentColor"
        strokeWidth={2}
        strokeLinejoin="round"
      />
      {dots.length <= MOST_DOTS &&
        dots.map(({ label, x, y }) => (
          <circle key={`${label} ${x}`} cx={x} cy={y} r={3} fill={y > heightOf(0) ? 'var(--bad)' : 'currentColor'} />
        ))}
    </svg>
  );
}

/** From 0 to 1. Dates lie as far apart as they are in time, so that a slope means something. */
function placesOf(points: Point[]): number[] {
  const times = points.map(({ label }) => (DATE.test(label) ? Date.parse(label) : Number.NaN));
  const steps = times.some(Number.isNaN) ? points.map((_, index) => index) : times;
  const [first, last] = [Math.min(...steps), Math.max(...steps)];
  return steps.map((step) => (step - first) / (last - first || 1));
}

export function Pie({ shares }: { shares: number[] }) {
  const turnAt = (end: number) => shares.slice(0, end).reduce((sum, share) => sum + share, 0);
  const slices = shares.map((_, index) => `${hueOf(index)} ${turnAt(index)}turn ${turnAt(index + 1)}turn`);
  return (
    <div
      className="pie"
      role="img"
      aria-label="A pie of the figures below"
      style={{ background: `conic-gradient(${slices.join()}, var(--line) 0)` }}
    />
  );
}
