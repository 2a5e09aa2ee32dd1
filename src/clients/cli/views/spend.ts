import { describeCapUsage, isNear } from '../../../core/spend/cap-usage.ts';
import { bar, sparkline } from '../../../lib/markdown/charts.ts';
import type { Palette } from '../../../lib/text/palette.ts';
import { compact, cost, dollars } from '../../../lib/text/quantities.ts';
import type { Output } from '../../shared/client.ts';
import { describeAllowance, describeSources, isLow, nameOfGroup, restOf, tokens } from '../../shared/phrases.ts';
import { type Cell, renderTable } from './table.ts';

export type Report = Output<'spend.report'>;

const BAR_WIDTH = 16;

export async function renderSpend(report: Report, paint: Palette, width: number): Promise<string> {
  const { groups, by, total } = report;
  const facts = summarise(report, paint, width - 10).map(([name, value]) => `${paint.dim(name.padEnd(10))}${value}`);
  if (groups.length === 0) return facts.join('\n');

  const columns = [{ title: by.toUpperCase(), shrinksTo: 12 }, 'COST', '', 'IN', 'OUT', 'CACHED', 'WRITTEN'];
  const highestCost = groups[0]?.spend.usd ?? 0;
  const rest = restOf(report);
  const named = groups.map((group) => ({ name: nameOfGroup(report, group), spend: group.spend }));
  const rows = [...named, ...(rest ? [rest] : [])].map(({ name, spend }, index): Cell[] => {
    const counts = [spend.inputTokens, spend.outputTokens, spend.cacheReadTokens, spend.cacheWriteTokens];
    return [
      name,
      cost(spend),
      [index < groups.length ? bar((spend.usd ?? 0) / highestCost, BAR_WIDTH) : '', paint.cyan],
      ...counts.map(compact),
    ];
  });
  const notes = [
    rest && `--limit ${report.groupCount} shows all.`,
    total.estimatedUsd > 0 && '~ holds an estimate.',
    total.partial && '+ is a lower bound: not all was reported, or had a price.',
  ];
  return [...facts, '', await renderTable(columns, rows, paint.dim), paint.dim(notes.filter(Boolean).join(' '))]
    .join('\n')
    .trimEnd();
}

/** The report's headline figures, each with a label. `width` is the room for a value. */
function summarise(
  { cacheShare, total, days, caps, allowances }: Report,
  paint: Palette,
  width: number,
): [string, string][] {
  const shown = days.slice(-Math.max(7, width - 34));
  const amounts = shown.map(({ spend }) => spend.usd ?? 0);
  const trend = `${paint.cyan(sparkline(amounts))} ${paint.dim(`since ${shown[0]?.day}, top ${dollars(Math.max(...amounts))}`)}`;
  return [
    ['cached', `${paint.bold(cacheShare === null ? '–' : `${Math.floor(cacheShare * 100)}%`)} of input`],
    ['cost', `${paint.bold(cost(total))} ${paint.dim(`(${describeSources(total)})`)}`],
    ['tokens', tokens(total)],
    ...(shown.length > 1 ? [['daily', trend] as [string, string]] : []),
    ...caps.map((cap): [string, string] => ['cap', (isNear(cap) ? paint.yellow : String)(describeCapUsage(cap))]),
    ...allowances.map((allowance): [string, string] => [
      'allowance',
      (isLow(allowance) ? paint.yellow : String)(describeAllowance(allowance)),
    ]),
  ];
}
