const EIGHTHS = ' ▏▎▍▌▋▊▉';
const LEVELS = '▁▂▃▄▅▆▇█';

/** A share from 0 to 1 as a bar of up to `width` cells. Anything above nothing shows. */
export function bar(share: number, width: number): string {
  const eighths = share > 0 ? Math.max(1, Math.round(Math.min(share, 1) * width * 8)) : 0;
  return ('█'.repeat(eighths >> 3) + EIGHTHS.charAt(eighths % 8)).trimEnd();
}

/** A bar for each value, all to one scale. If any is negative, they start from a line at zero, and those go left. */
export function barsFromZero(values: number[], width: number): string[] {
  const [below, above] = [-Math.min(0, ...values), Math.max(0, ...values)];
  if (below === 0) return values.map((value) => bar(value / above, width));
  const cellsFor = (size: number) => Math.max(1, Math.round((width * size) / (below + above)));
  return values.map((value) => {
    const left = '▒'.repeat(value < 0 ? cellsFor(-value) : 0).padStart(cellsFor(below));
    return `${left}│${bar(value / (below + above), width)}`;
  });
}

/** A cell for each value. A dot stands for nothing, so that it is not taken for a little. */
export function sparkline(values: number[]): string {
  const top = Math.max(...values);
  return values
    .map((value) => (value > 0 ? LEVELS.charAt(Math.ceil((value / top) * LEVELS.length) - 1) : '·'))
    .join('');
}
