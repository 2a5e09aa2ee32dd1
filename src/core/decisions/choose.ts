import { Refusal } from '../../lib/refusal.ts';
import { type Answer, type Card, editableOf, type Option, RUN_COMMAND } from './card.ts';

/** An answer as a person gives it. */
export interface Choice {
  role?: Option['role'];
  /** Ids, labels or positions. */
  options?: string[];
  note?: string;
  edited?: string;
}

/** Checks a person's choice against a card. */
export function toAnswer(card: Card, { role, options = [], note, edited }: Choice): Answer {
  // A question can always be declined, though no option says so.
  if (role === 'deny' && card.freeText) return { options: [], note };
  const hasNote = Boolean(note?.trim());
  const chosen = [...new Set(role ? [withRole(card, role, hasNote)] : options.map((name) => named(card, name)))];
  if (chosen.length === 0 && hasNote) chosen.push(...card.options.filter((one) => one.notePrompt).slice(0, 1));
  if (chosen.length === 0 && !(card.freeText && note)) throw choiceRefusal(card, 'Choose an option.');
  if (chosen.length > 1 && !card.multiple) throw choiceRefusal(card, 'Choose only one option.');
  if (edited !== undefined) {
    if (card.editable === null) throw nothingToEdit(card);
    if (editableOf(card, chosen[0]) === null)
      throw new Refusal('invalid', 'An edited text can only be approved, and only for this once.');
    if (!edited.trim()) throw new Refusal('invalid', 'The edited text is empty. Write one, or to refuse, deny it.');
  }
  return { options: chosen.map(({ id }) => id), note, edited };
}

export function requireNote({ options }: Card, answer: Answer): void {
  const option = options.find(({ id, notePrompt }) => notePrompt && answer.options.includes(id));
  if (option && !answer.note?.trim())
    throw new Refusal('invalid', `"${option.label}" needs a few words, so nothing was done. Write a note with it.`);
}

/** Of two with the role, a note picks the one that takes a note. */
function withRole(card: Card, role: Option['role'], hasNote: boolean): Option {
  const fitting = card.options.filter((one) => one.role === role);
  const option = fitting.find(({ notePrompt }) => Boolean(notePrompt) === hasNote) ?? fitting[0];
  if (option) return option;
  throw choiceRefusal(card, 'This is answered with an option: muxcrew answer ID OPTION');
}

function named(card: Card, name: string): Option {
  // Labels first: in a question with the options "2" and "4", the answer 2 means the label.
  const option =
    card.options.find(({ label }) => label.toLowerCase() === name.trim().toLowerCase()) ??
    card.options.find(({ id }, index) => id === name || String(index + 1) === name);
  if (option) return option;
  if (/^allow-(job|project)$/.test(name))
    throw new Refusal(
      'conflict',
      'Only a request that no guard objects to can be always allowed. Approve this one just once.',
    );
  throw choiceRefusal(
    card,
    `There is no option ${JSON.stringify(name)}.${card.freeText ? ' For your own words, use --note.' : ''}`,
  );
}

function choiceRefusal(card: Card, cause: string): Refusal {
  return new Refusal('invalid', [cause, ...card.options.map(({ id, label }) => `  ${id}: ${label}`)].join('\n'));
}

export function nothingToEdit(card: Pick<Card, 'kind' | 'title'>): Refusal {
  return new Refusal(
    'conflict',
    card.title.startsWith(RUN_COMMAND)
      ? "This job's engine cannot run an edited command. Deny it with a --note that says what to run instead."
      : `This ${card.kind} decision has nothing to edit. Approve or deny it as it is.`,
  );
}
