// Wording that the command line and the dashboard share.

import { compact, cost, dollars, duration, plural } from '../../lib/text/quantities.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { clockTime } from '../../lib/time/periods.ts';
import type { Output } from './client.ts';

type Job = Output<'jobs.get'>;
type Report = Output<'spend.report'>;
type Spend = Report['total'];
type Allowance = Report['allowances'][number];

export const COLUMN_NAMES = { backlog: 'Backlog', progress: 'In progress', review: 'Review', done: 'Done' };

export function describeGlance({ inbox, today, dailyCapUsd, working, slots, queued, isPaused }: Output<'crew.glance'>) {
  const isCapped = dailyCapUsd !== null && (today.usd ?? 0) >= dailyCapUsd;
  return {
    inbox: `${inbox} in inbox`,
    spend: `${cost(today)}${dailyCapUsd === null ? '' : ` of ${dollars(dailyCapUsd)}`} today`,
    queue: `${working}/${slots} working, ${queued} ${isPaused ? 'paused' : isCapped ? 'capped' : 'queued'}`,
  };
}

export function describeSources({ reportedUsd, estimatedUsd, unknownCount }: Spend): string {
  const unknown = unknownCount > 0 ? `, ${plural(unknownCount, 'amount')} unknown` : '';
  return `${dollars(reportedUsd)} reported, ${dollars(estimatedUsd)} estimated${unknown}`;
}

export function describeAllowance({ engine, window, usedPercent, resetsAt, seenAt }: Allowance): string {
  const facts = [usedPercent !== null && `${usedPercent}% used`, resetsAt && `resets ${clockTime(new Date(resetsAt))}`];
  return oneLine(
    `${engine}, ${window}: ${facts.filter(Boolean).join(', ')} (reported ${duration(Date.now() - Date.parse(seenAt))} ago)`,
  );
}

export function isLow({ usedPercent }: Allowance): boolean {
  return (usedPercent ?? 0) >= 80;
}

export function tokens(spend: Spend): string {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = spend;
  return `${compact(inputTokens)} in, ${compact(outputTokens)} out, ${compact(cacheReadTokens)} read from cache, ${compact(cacheWriteTokens)} written to it`;
}

/** The tier of its latest run, and the rule that chose it. */
export function describeTier({ tier, runs }: Job): string | null {
  const run = runs.findLast(({ engine }) => engine !== null);
  if (!tier || !run?.tier || (tier !== 'auto' && tier !== run.tier)) return tier;
  return oneLine([run.tier, run.model, run.tierRule].filter(Boolean).join(' · '));
}

export function nameOfGroup({ by }: Report, { key, name }: Report['groups'][number]): string {
  if (name === null) return by === 'model' ? '(no report)' : '(none)';
  return by === 'job' ? `${key} ${name}` : name;
}

/** What each model cost, beside what its tokens would have cost on the default one. */
export function describeModels({ models, defaultModel }: Job): { used: string; beside: string }[] {
  return models.flatMap(({ model, spend, usdOnDefault }) => {
    if (model === null) return [];
    const other = cost({ usd: usdOnDefault, estimatedUsd: usdOnDefault ?? 0, partial: spend.partial });
    const beside = model === defaultModel ? 'the default model' : `${other} on ${defaultModel ?? 'the default model'}`;
    return { used: `${oneLine(model)} ${cost(spend)}`, beside: oneLine(beside) };
  });
}

export function describeAgent({ engine, model, tier, tools, deniedTools = [] }: Output<'agents.get'>) {
  const denied = deniedTools.length > 0 ? `, but not ${deniedTools.join(', ')}` : '';
  return {
    runsOn: [engine, model ?? tier].filter(Boolean).join(' · ') || 'default',
    tools: (tools ? tools.join(', ') || 'none' : 'all') + denied,
  };
}

/** A moment as the routine's own clock shows it. */
export function timeIn(zone: string, moment: string): string {
  const parts = { weekday: 'short', day: 'numeric', month: 'short', hour: '2-digit', minute: '2-digit' } as const;
  return new Date(moment).toLocaleString('en-GB', { ...parts, timeZone: zone }).replaceAll(',', '');
}

export function describeRoutine({ kind, cron, zone, nextAt }: Output<'routines.add'>): string {
  return `${kind} at "${cron}" in ${zone}; ${nextAt ? `next run ${timeIn(zone, nextAt)}` : 'paused'}`;
}

export function describeActions({ actions, refusals }: Output<'routines.run'>): string[] {
  return [
    ...actions.map(({ jobId, summary, refusal }) =>
      refusal ? `Refused: ${summary}. ${refusal}` : `${jobId}: ${summary}`,
    ),
    ...refusals,
  ];
}

export function describeInstall({ skills, otherFiles, commit }: Output<'skills.install'>): string {
  const others =
    otherFiles.length > 0
      ? [
          'These are not Markdown. Read them before you let an agent run them:',
          ...otherFiles.map((file) => `  ${oneLine(file)}`),
        ]
      : ['All their files are Markdown.'];
  return [
    `${skills.join(', ')}: ${commit ? `committed as ${commit.slice(0, 8)}` : 'there already, unchanged'}.`,
    ...others,
  ].join('\n');
}

type Team = Output<'teams.list'>[number];

export function describeMembers({ members, leader }: Team): string {
  const facts = ({ name, role, engine, model, tier }: Team['members'][number]) =>
    [name === leader && 'leads', role !== name && role, engine, model ?? tier].filter(Boolean).join(', ');
  return members.map((one) => oneLine(facts(one) ? `${one.name} (${facts(one)})` : one.name)).join(', ');
}

/** The groups that a report's limit left out, as one row, so that the rows add up to the total. */
export function restOf({ total, groups, groupCount }: Output<'spend.report'>) {
  if (groupCount <= groups.length) return undefined;
  const left = (field: Exclude<keyof typeof total, 'partial'>) =>
    Math.max(0, Number(groups.reduce((sum, { spend }) => sum - (spend[field] ?? 0), total[field] ?? 0).toFixed(6)));
  const spend = {
    usd: left('usd') === 0 && left('unknownCount') > 0 ? null : left('usd'),
    estimatedUsd: left('estimatedUsd'),
    partial: total.partial,
    inputTokens: left('inputTokens'),
    outputTokens: left('outputTokens'),
    cacheReadTokens: left('cacheReadTokens'),
    cacheWriteTokens: left('cacheWriteTokens'),
  };
  return { name: `the other ${groupCount - groups.length}`, spend };
}
