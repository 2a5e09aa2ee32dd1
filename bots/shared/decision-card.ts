import type { Output } from '../../src/clients/shared/client.ts';
import { describeAnswer, type Option, roleOf } from '../../src/core/decisions/card.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import type { Post } from './mask-and-fit.ts';
import type { Button } from './platform.ts';

export type Decision = Output<'decisions.get'>;
/** What a button does. It carries nothing else but ids, so it works for as long as its decision is open. */
export type Verb = 'choose' | 'confirm' | 'several' | 'note' | 'words' | 'edit' | 'decline';

const MOST_OPTIONS = 20;
const LONGEST_TITLE = 140;
/** The format and button labels for each kind of decision. Any other kind is shown as a code block. */
const KIND_STYLES: Record<string, { format?: Post['format']; labels?: Record<string, string>; needsNote?: boolean }> = {
  plan: { format: 'markdown', labels: { approve: 'Approve' }, needsNote: true },
  merge: { labels: { merge: 'Approve and merge', reject: 'Request changes', discard: 'Discard' }, needsNote: true },
  question: {},
  budget: {},
  test: {},
};

function toAction(verb: Verb, { id }: Decision, option = 0): string {
  return `${verb}:${id}:${option}`;
}

export function readAction(action: string): { verb: Verb; id: string; option: number } {
  const [verb, id = '', option] = action.split(':');
  return { verb: verb as Verb, id, option: Number(option) };
}

export function labelOf({ kind }: Decision, { id, label }: Option): string {
  // A narrow button loses its end, which is all that tells these two apart.
  return (
    KIND_STYLES[kind]?.labels?.[id] ?? label.replace(/^Always (allow .*) in this (job|project)$/, 'This $2: always $1')
  );
}

export function cardOf(decision: Decision, about: string | undefined, canEdit: boolean): Post {
  const { id, kind, title, body, options, multiple, state } = decision;
  const listed = options.some(({ key }) => key)
    ? []
    : options.map(({ label, description }) => `• ${label}${description ? `: ${description}` : ''}`);
  const isOpen = state === 'open';
  const choices = options.slice(0, MOST_OPTIONS).map(({ label }, index) => ({ label, value: String(index) }));
  return {
    key: `decision ${id}`,
    title: [title, about && shorten(about, 60)].filter(Boolean).join(' · '),
    body: [title.length > LONGEST_TITLE && title, body, ...listed].filter(Boolean).join('\n'),
    format: kind in KIND_STYLES ? KIND_STYLES[kind]?.format : 'code',
    notes: isOpen ? [] : describeClosed(decision),
    warning: decision.warnings.join(' '),
    buttons: isOpen ? buttonsOf(decision, canEdit) : [],
    choices:
      isOpen && multiple && choices.length > 0
        ? { action: toAction('several', decision), options: choices }
        : undefined,
  };
}

export function describeClosed(decision: Decision): string[] {
  const { kind, answer, answeredBy, answeredVia, voidReason, outcome } = decision;
  if (!answer) return [`No longer open: ${voidReason}.`];
  const options = decision.options.map((option) => ({ ...option, label: labelOf(decision, option) }));
  const isMerging = kind === 'merge' && roleOf(decision, answer) === 'approve';
  return [
    `${answeredBy} answered (${answeredVia}): ${describeAnswer({ options }, answer) || 'declined'}`,
    ...(isMerging ? [outcome ?? 'Checking the merged result…'] : []),
  ];
}

function buttonsOf(decision: Decision, canEdit: boolean): Button[] {
  const { kind, options, multiple, freeText } = decision;
  const chosen = (multiple ? [] : options.slice(0, MOST_OPTIONS)).flatMap((option, index): Button[] => {
    const label = labelOf(decision, option);
    const [choose, note] = [toAction('choose', decision, index), toAction('note', decision, index)];
    // What is hard to take back is confirmed in a form.
    if (option.key && !option.role && !option.isHarmless && !option.id.startsWith('allow'))
      return [{ label, action: toAction('confirm', decision, index), style: 'danger' }];
    if (option.role !== 'deny') return [{ label, action: choose, style: option.role && 'primary' }];
    if (KIND_STYLES[kind]?.needsNote) return [{ label, action: note, refuses: true }];
    return [
      { label, action: choose, style: 'danger', refuses: true },
      ...(kind === 'permission' ? [{ label: `${label} with a note`, action: note, refuses: true }] : []),
    ];
  });
  return [
    ...chosen,
    ...(canEdit ? [{ label: 'Edit', action: toAction('edit', decision) }] : []),
    ...(freeText
      ? [
          { label: 'My own words', action: toAction('words', decision) },
          { label: 'Decline', action: toAction('decline', decision) },
        ]
      : []),
  ];
}
