import type { Output } from '../../api/client.ts';
import { describeStanding, isNear } from '../../spend/standing.ts';
import { bar, sparkline } from '../../text/charts.ts';
import type { Palette } from '../../text/palette.ts';
import { oneLine } from '../../text/printable.ts';
import { compact, cost, dollars, duration, plural } from '../../text/quantities.ts';
import { clockTime } from '../../time/periods.ts';
import { tokens } from './job.ts';
import { type Cell, renderTable } from './table.ts';

export type Report = Output<'spend.report'>;

const BAR_WIDTH = 16;

export async function renderSpend(report: Report, paint: Palette, width: number): Promise<string> {
  const { groups, groupCount, by, total } = report;
  const facts = summarise(report, paint, width - 10).map(([name, value]) => `${paint.dim(name.padEnd(10))}${value}`);
  if (groups.length === 0) return facts.join('\n');

  const columns = [
    { title: by.toUpperCase(), shrinksTo: 12 },
    ...['COST', '', 'IN', 'OUT', 'CACHED'].map((title) => ({ title })),
  ];
  const dearest = groups[0]?.spend.usd ?? 0;
  const rows = groups.map((group): Cell[] => {
    const { spend } = group;
    const counts = [spend.inputTokens + spend.cacheWriteTokens, spend.outputTokens, spend.cacheReadTokens];
    return [
      nameOfGroup(report, group),
      cost(spend),
      [bar((spend.usd ?? 0) / dearest, BAR_WIDTH), paint.cyan],
      ...counts.map(compact),
    ];
  });
  const notes = [
    groupCount > groups.length && `${groupCount - groups.length} more are in --csv and --json.`,
    total.estimatedUsd > 0 && '~ holds an estimate.',
    total.partial && '+ is a lower bound: not all was reported, or had a price.',
  ];
  return [...facts, '', await renderTable(columns, rows, paint.dim), paint.dim(notes.filter(Boolean).join(' '))]
    .join('\n')
    .trimEnd();
}

export function nameOfGroup({ by }: Report, { key, name }: Report['groups'][number]): string {
  if (name === null) return by === 'model' ? '(no report)' : '(none)';
  return by === 'job' ? `${key} ${name}` : name;
}

/** The report's headline figures, each with a label. `width` is the room for a value. */
export function summarise(
  { cacheShare, total, days, caps, allowances }: Report,
  paint: Palette,
  width: number,
): [string, string][] {
  const unknown = total.unknownCount > 0 ? `, ${plural(total.unknownCount, 'amount')} unknown` : '';
  const shown = days.slice(-Math.max(7, width - 34));
  const amounts = shown.map(({ spend }) => spend.usd ?? 0);
  const trend = `${paint.cyan(sparkline(amounts))} ${paint.dim(`since ${shown[0]?.day}, top ${dollars(Math.max(...amounts))}`)}`;
  return [
    ['cached', `${paint.bold(cacheShare === null ? '–' : `${Math.floor(cacheShare * 100)}%`)} of input`],
    [
      'cost',
      `${paint.bold(cost(total))} ${paint.dim(`(${dollars(total.reportedUsd)} reported, ${dollars(total.estimatedUsd)} estimated${unknown})`)}`,
    ],
    ['tokens', tokens(total)],
    ...(shown.length > 1 ? [['daily', trend] as [string, string]] : []),
    ...caps.map((cap): [string, string] => ['cap', (isNear(cap) ? paint.yellow : String)(describeStanding(cap))]),
    ...allowances.map(({ engine, window, usedPercent, resetsAt, seenAt }): [string, string] => {
      const facts = [
        usedPercent !== null && `${usedPercent}% used`,
        resetsAt && `resets ${clockTime(new Date(resetsAt))}`,
      ];
      const text = oneLine(`${engine}, ${window}: ${facts.filter(Boolean).join(', ')}`);
      return [
        'allowance',
        `${((usedPercent ?? 0) >= 80 ? paint.yellow : String)(text)} ${paint.dim(`(${duration(Date.now() - Date.parse(seenAt))} ago)`)}`,
      ];
    }),
  ];
}
