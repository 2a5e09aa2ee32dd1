import type { Output } from '../../../../src/clients/shared/client.ts';
import {
  describeAllowance,
  describeSources,
  isLow,
  nameOfGroup,
  restOf,
  tokens,
} from '../../../../src/clients/shared/phrases.ts';
import { describeCapUsage, isNear, isReached } from '../../../../src/core/spend/cap-usage.ts';
import { bar } from '../../../../src/lib/markdown/charts.ts';
import { compact, cost } from '../../../../src/lib/text/quantities.ts';
import { KEYS } from '../../keys.ts';
import { facts, table } from '../../text/layout.ts';
import { type Line, type Style, span } from '../../text/line.ts';

export type Report = Output<'spend.report'>;

const GAUGE = 10;

export function drawSummary({ total, cacheShare, caps, allowances }: Report, width: number): Line[] {
  const gauge = (share: number) => bar(share, GAUGE).padEnd(GAUGE, '·');
  const styleOf = (cap: Report['caps'][number]): Style => (isReached(cap) ? 'bad' : isNear(cap) ? 'warn' : 'plain');
  type Fact = [string, string, Style];
  return facts(
    [
      ['cost', `${cost(total)} (${describeSources(total)})`, 'strong'],
      ['cached', cacheShare !== null && `${gauge(cacheShare)} ${Math.floor(cacheShare * 100)}% of input`],
      ['tokens', tokens(total)],
      ...caps.map(
        (cap): Fact => [
          'cap',
          `${gauge(isReached(cap) ? 1 : cap.spentUsd / cap.limitUsd)} ${describeCapUsage(cap)}`,
          styleOf(cap),
        ],
      ),
      ...allowances.map(
        (allowance): Fact => ['allowance', describeAllowance(allowance), isLow(allowance) ? 'warn' : 'plain'],
      ),
    ],
    width,
  );
}

export function drawGroups(report: Report, width: number): Line[] {
  const { groups, by } = report;
  if (groups.length === 0) return [[span('Nothing was spent in this period.', 'faint')]];
  const highestCost = Math.max(...groups.map(({ spend }) => spend.usd ?? 0));
  const heading = [by.toUpperCase(), 'COST', '', 'IN', 'OUT', 'CACHED', 'WRITTEN'].map((title) => [
    span(title, 'faint'),
  ]);
  const rest = restOf(report);
  const named = groups.map((group) => ({
    name: (by === 'job' && group.name) || nameOfGroup(report, group),
    spend: group.spend,
  }));
  const rows = [...named, ...(rest ? [rest] : [])].map(({ name, spend }, index) => {
    const counts = [spend.inputTokens, spend.outputTokens, spend.cacheReadTokens, spend.cacheWriteTokens];
    const share = span(index < groups.length ? bar((spend.usd ?? 0) / highestCost, Math.floor(width / 4)) : '', 'code');
    return [span(name), span(cost(spend)), share, ...counts.map((count) => span(compact(count), 'faint'))].map(
      (cell) => [cell],
    );
  });
  const more = rest ? [[span(`Press ${KEYS.add} to show more.`, 'faint')]] : [];
  return [...table([heading, ...rows], width), ...more];
}
