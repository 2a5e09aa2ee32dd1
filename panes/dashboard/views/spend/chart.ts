import { dollars } from '../../../../src/lib/text/quantities.ts';
import { gap, type Line, type Size, span, spread } from '../../text/line.ts';

const LEVELS = ' ▁▂▃▄▅▆▇█';
const WIDEST_DAY = 6;

/** A column for each of the latest days that fit. Anything above nothing shows. */
export function drawDays(days: { day: string; usd: number }[], { width, height }: Size): Line[] {
  const axisWidth = dollars(Math.max(...days.map(({ usd }) => usd))).length + 4;
  const shown = days.slice(axisWidth - width);
  const top = Math.max(...shown.map(({ usd }) => usd));
  const dayWidth = Math.min(WIDEST_DAY, Math.floor((width - axisWidth) / shown.length));
  const rows = height - 1;
  const eighths = shown.map(({ usd }) => (usd > 0 ? Math.max(1, Math.round((usd / top) * rows * 8)) : 0));

  const lines = Array.from({ length: rows }, (_, index): Line => {
    const floor = (rows - 1 - index) * 8;
    const label = index === 0 ? dollars(top) : floor === 0 ? '$0' : '';
    const cells = eighths.map((level) => {
      const mark = level === 0 && floor === 0 ? '·' : LEVELS.charAt(Math.max(0, Math.min(8, level - floor)));
      return mark.repeat(Math.max(1, dayWidth - 1)).padEnd(dayWidth);
    });
    return [span(`${label} ${label ? '┤' : '│'}`.padStart(axisWidth), 'faint'), span(cells.join(''), 'code')];
  });
  const date = (index: number) => [span(shown.at(index)?.day.slice(5) ?? '', 'faint')];
  return [...lines, [gap(axisWidth), ...spread(date(0), date(-1), Math.max(11, shown.length * dayWidth - 1))]];
}
