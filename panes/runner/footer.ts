import type { ModelUsage } from '../../src/engines/contract.ts';
import type { Palette } from '../../src/lib/text/palette.ts';
import { compact, dollars } from '../../src/lib/text/quantities.ts';
import { oneLine, visible } from '../../src/lib/text/visible.ts';
import type { Composer, Request } from './composer.ts';
import type { Footer } from './screen.ts';

const KEY_WORDS: Record<string, string> = { a: 'always in job', p: 'in project', P: 'in project' };
const PROMPTS = { say: '›', deny: 'deny, because ›', edit: 'run instead ›' };

export interface FooterState {
  activity: string;
  usage: ModelUsage[];
  contextFill: number | undefined;
  budgetUsd: number | null;
  request: Request | undefined;
  /** Undefined while no agent is there to take keys. */
  composer: Composer | undefined;
}

export function renderFooter(state: FooterState, columns: number, paint: Palette): Footer {
  const { request, composer } = state;
  const activity = request ? paint.yellow(paint.bold('needs you')) : state.activity;
  const fill = state.contextFill === undefined ? [] : [`context ${Math.round(state.contextFill * 100)}%`];
  const status = [
    '',
    `${paint.dim('──')} ${[activity, ...describeUsage(state.usage), ...describeBudget(state, paint), ...fill].join(paint.dim(' · '))}`,
  ];
  if (!composer) return { lines: status, cursorBack: 0 };
  if (request && !composer.intent) return { lines: [...status, ...keyHints(request, composer, paint)], cursorBack: 0 };

  if (composer.intent?.to === 'confirm') {
    return {
      lines: [...status, `${oneLine(composer.intent.option.label)}? ${paint.bold('Enter')} confirms, Esc goes back`],
      cursorBack: 0,
    };
  }

  const prompt = PROMPTS[composer.intent?.to ?? 'say'];
  if (!composer.intent) {
    const hint = 'type to steer · Ctrl-C interrupts';
    return { lines: [...status, `${paint.cyan(prompt)} ${paint.dim(hint)}`], cursorBack: hint.length };
  }
  // A long draft scrolls sideways, with the cursor always in view.
  const room = Math.max(10, columns - prompt.length - 2);
  const after = Array.from(composer.draft.after.slice(0, room)).slice(0, Math.floor(room / 3));
  const before = Array.from(composer.draft.before.slice(-2 * room)).slice(after.length - room);
  const text = visible([...before, ...after].join(''))
    .replaceAll('\n', '⏎')
    .replaceAll('\t', ' ');
  return { lines: [...status, `${paint.cyan(prompt)} ${text}`], cursorBack: after.length };
}

export function describeUsage(usage: ModelUsage[]): string[] {
  if (usage.length === 0) return [];
  const sum = (pick: (one: ModelUsage) => number) => usage.reduce((total, one) => total + pick(one), 0);
  const usd = sum((one) => one.usd ?? 0);
  const input = sum((one) => one.inputTokens + one.cacheReadTokens + one.cacheWriteTokens);
  const cost =
    usd === 0 && usage.some((one) => one.usd === null)
      ? 'cost unknown'
      : `${usd > 0 && usage.some((one) => one.isEstimate) ? '~' : ''}${dollars(usd)}`;
  return [cost, `${compact(input)} tokens in, ${compact(sum((one) => one.outputTokens))} out`];
}

function describeBudget({ usage, budgetUsd }: FooterState, paint: Palette): string[] {
  if (budgetUsd === null) return [];
  const unspent = usage.reduce((rest, one) => rest - (one.usd ?? 0), budgetUsd);
  const left = Math.max(0, unspent);
  const text = `${dollars(left)} left`;
  return [left <= budgetUsd / 5 ? paint.yellow(text) : text];
}

function keyHints({ card }: Request, { ticked }: Composer, paint: Palette): string[] {
  const hint = (key: string, label: string) => `${paint.bold(`[${key}]`)} ${label}`;
  if (card.freeText) {
    const keys = `1-${card.options.length}`;
    const choose = card.multiple
      ? [hint(keys, 'tick'), hint('Enter', `send ${[...ticked].sort().join(', ')}`.trim())]
      : [hint(keys, 'choose')];
    return [[...choose, hint('m', 'answer in your own words')].join('  ')];
  }
  const options = card.options.map(({ key = '', label }) =>
    hint(
      key,
      KEY_WORDS[key] ?? (key === 'A' ? label.replace(/^Always allow | this(?= job$)/g, '') : label.toLowerCase()),
    ),
  );
  const isForPrefix = (at: number) => card.options[at]?.id.startsWith('allow-prefix');
  const more = [
    hint('d', 'deny with a note'),
    ...(card.editable === null ? [] : [hint('e', 'edit')]),
    hint('m', 'message'),
  ];
  const rows = [options.filter((_, at) => !isForPrefix(at)), options.filter((_, at) => isForPrefix(at)), more];
  return rows.filter((row) => row.length > 0).map((row) => row.join('  '));
}
