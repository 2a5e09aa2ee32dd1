import { describeAnswer, gistOf, nameOfEditable, shortDigest } from '../../../core/decisions/card.ts';
import type { Palette } from '../../../lib/text/palette.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { renderCard } from '../../shared/print.ts';
import type { Decision } from '../session.ts';

/** An open decision, whole, with the commands that answer it. */
export function renderDecision(decision: Decision, paint: Palette): string {
  const { id, kind, jobId, options, multiple, freeText, editable } = decision;
  const ways = freeText
    ? [
        [`answer ${id} ${multiple ? 'NUMBER...' : 'NUMBER'}`, multiple ? 'Choose one or more' : 'Choose one'],
        [`answer ${id} --note TEXT`, 'Answer in your own words'],
      ]
    : options.map((option) => [
        commandFor(decision, option),
        [option.label, option.description].filter(Boolean).join('. '),
      ]);
  if (editable !== null)
    ways.splice(
      options.findIndex(({ role }) => role === 'approve') + 1,
      0,
      kind === 'merge'
        ? [`merge ${jobId} --edit`, `Change the ${nameOfEditable(decision)} first`]
        : [`approve ${id} --edit`, 'Change it first'],
    );
  const width = Math.max(...ways.map(([command = '']) => command.length));
  const lines = ways.map(
    ([command = '', meaning = '']) => `  muxcrew ${command.padEnd(width)}  ${paint.dim(oneLine(meaning))}`,
  );
  return [renderCard(decision, paint), ...lines].join('\n');
}

function commandFor({ id, kind, jobId, isRevised, digest }: Decision, option: Decision['options'][number]): string {
  // Unlike approve, this waits and tells whether it landed.
  if (kind === 'merge' && ['merge', 'resolve'].includes(option.id)) return `${option.id} ${jobId}`;
  if (kind === 'merge' && option.id === 'pr') return `pr open ${jobId}`;
  if (kind === 'merge' && option.id === 'draft') return `pr open ${jobId} --draft`;
  if (isRevised && option.role === 'approve') return `approve ${id} --digest ${shortDigest(digest)}`;
  const [, prefix, scope] = /^allow-(prefix-)?(job|project)$/.exec(option.id) ?? [];
  if (scope) return `approve ${id} --always ${scope}${prefix ? ' --prefix' : ''}`;
  return `${option.role ? `${option.role} ${id}` : `answer ${id} ${option.id}`}${option.notePrompt ? ' --note TEXT' : ''}`;
}

export function renderAnswered(decision: Decision, paint: Palette): string {
  const next =
    decision.answer?.options[0] === 'merge'
      ? paint.dim(`\n  To see whether it lands: muxcrew show ${decision.jobId}`)
      : '';
  const answer = decision.answer ? describeAnswer(decision, decision.answer) : '';
  return `${paint.bold(decision.id)}  ${oneLine(gistOf(decision))}\n  → ${paint.green(oneLine(answer || 'declined'))}${next}`;
}
