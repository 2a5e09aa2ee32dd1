import type { Question } from '../../engines/contract.ts';
import { bodyOf, type Section } from './sections.ts';

/** A decision as any surface draws it. A surface needs to know nothing about its kind. */
export interface Card {
  kind: string;
  title: string;
  /** The whole content that is decided on. */
  body: string;
  /** The same in parts. */
  sections?: Section[];
  /** The first is what the person most likely wants. */
  options: Option[];
  /** Whether several options can be chosen together. */
  multiple: boolean;
  /** Whether a note with no option is an answer too. */
  freeText: boolean;
  /** Text that the person may change while approving. */
  editable: string | null;
  /** Its content has changed since it was opened, so its id no longer names what a person has read. */
  isRevised?: boolean;
  /** Whose it is, where that is no job. For a routine, `occasion` is the firing. */
  owner?: { projectId: string; title: string | null; occasion?: string };
}

export interface Option {
  id: string;
  label: string;
  description?: string;
  /** The key that chooses it in a terminal. */
  key?: string;
  /** `approve` and `deny` choose the first option with their role. */
  role?: 'approve' | 'deny';
  /** An option with a key and no role is confirmed first, unless it has this. */
  isHarmless?: boolean;
  /** To be asked first, whatever its key and role. */
  question?: string;
  /** A text of its own, which the person may change while choosing it. */
  editable?: string;
  /** It takes a note, which a surface asks for with these words. The daemon refuses a missing one that it needs. */
  notePrompt?: string;
}

export interface Answer {
  /** Option ids. */
  options: string[];
  note?: string;
  edited?: string;
}

export const RUN_COMMAND = 'Run this command?';

/** It takes a body, or sections from which the body is made. */
export function card(content: Pick<Card, 'kind' | 'title' | 'options'> & Partial<Card>): Card {
  const body = content.sections ? bodyOf(content.sections) : (content.body ?? '');
  return { multiple: false, freeText: false, editable: null, ...content, body };
}

/** Stands for a digest in a command that a person copies. */
export const shortDigest = (digest: string) => digest.slice(0, 12);

/** The text that the person may change while choosing an option. */
export function editableOf({ editable }: Pick<Card, 'editable'>, option: Option | undefined): string | null {
  return option?.editable ?? (option?.role === 'approve' ? editable : null);
}

/** What a surface calls the text that goes with an option, by default the one that approves. */
export function nameOfEditable({ kind, options }: Pick<Card, 'kind' | 'options'>, option?: Option): string {
  if (kind !== 'merge') return kind === 'permission' ? 'command' : kind;
  return (option ?? options.find(({ role }) => role === 'approve'))?.id === 'merge' ? 'commit message' : 'pull request';
}

export function roleOf({ options }: Pick<Card, 'options'>, answer: Answer): Option['role'] {
  return options.find(({ id }) => id === answer.options[0])?.role;
}

export function describeAnswer({ options }: Pick<Card, 'options'>, answer: Answer): string {
  const labels = options.filter(({ id }) => answer.options.includes(id)).map(({ label }) => label);
  const edited = answer.edited === undefined ? [] : [`edited to: ${answer.edited}`];
  return [...labels, ...edited, ...(answer.note ? [`"${answer.note}"`] : [])].join(', ');
}

/** What a card is about, for a list: the exact command if it asks about one. */
export function gistOf({ title, body }: Pick<Card, 'title' | 'body'>): string {
  return title.startsWith(RUN_COMMAND) ? body : title;
}

export function questionCard({ text, options, multiple }: Question): Card {
  const numbered = options.map(({ label, description }, index) => ({
    id: String(index + 1),
    label: String(label),
    description,
  }));
  // An engine can send anything, and every surface counts on a card's texts.
  return card({
    kind: 'question',
    title: String(text ?? 'The agent asks:'),
    body: '',
    options: numbered,
    multiple,
    freeText: true,
  });
}

/** What to send for an option. Labels are tried first, so an id that is also a label would choose another one. */
export function nameOfOption({ options }: Pick<Card, 'options'>, { id, label }: Option): string {
  return options.some((other) => other.label.toLowerCase() === id) ? label : id;
}
