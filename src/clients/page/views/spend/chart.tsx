import { useEffect, useRef } from 'react';
import Plot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { dollars } from '../../../../lib/text/quantities.ts';

const HEIGHT = 220;

export function DayChart({ days }: { days: { day: string; usd: number }[] }) {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const colour = (name: string) => () => getComputedStyle(element).getPropertyValue(name);
    const axis = { stroke: colour('--faint'), grid: { stroke: colour('--line'), width: 1 }, ticks: { show: false } };
    const dayAt = (index: number | null) => days[index ?? -1]?.day.slice(5) ?? '';
    const options: Plot.Options = {
      width: element.clientWidth,
      height: HEIGHT,
      cursor: { y: false, drag: { x: false } },
      scales: {
        x: { time: false, range: [-0.6, days.length - 0.4] },
        y: { range: (_, __, top) => [0, top * 1.1 || 1] },
      },
      axes: [
        { ...axis, grid: { show: false }, space: 60, values: (_, marks) => marks.map(dayAt) },
        { ...axis, size: 60, values: (_, marks) => marks.map(dollars) },
      ],
      series: [
        { label: 'Day', value: (_, index) => dayAt(index) || '–' },
        {
          label: 'Cost',
          fill: colour('--accent'),
          width: 0,
          points: { show: false },
          paths: Plot.paths.bars?.({ size: [0.75, 40] }),
          value: (_, usd) => (usd === null ? '–' : dollars(usd)),
        },
      ],
    };
    const plot = new Plot(options, [days.map((_, index) => index), days.map(({ usd }) => usd)], element);
    const observer = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    const theme = matchMedia('(prefers-color-scheme: dark)');
    const redraw = () => plot.redraw();
    theme.addEventListener('change', redraw);
    return () => {
      theme.removeEventListener('change', redraw);
      observer.disconnect();
      plot.destroy();
    };
  }, [days]);
  const spent = days.filter(({ usd }) => usd > 0).slice(-31);
  return (
    <div
      ref={host}
      className="chart"
      role="img"
      aria-label={`Cost by day: ${spent.map(({ day, usd }) => `${day} ${dollars(usd)}`).join(', ') || 'none'}`}
    />
  );
}
