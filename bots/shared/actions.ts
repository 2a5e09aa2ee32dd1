// What a button does. It carries nothing but ids, so it works for as long as its decision is open.
import type { Option } from '../../src/core/decisions/card.ts';
import { digestOf } from '../../src/lib/digest.ts';

export type Verb =
  | 'choose'
  | 'confirm'
  | 'note'
  | 'edit'
  | 'several'
  | 'numbers'
  | 'words'
  | 'decline'
  /** These two are the inbox's. `open` shows a decision, and `inbox` the rows from the one that its id counts. */
  | 'open'
  | 'inbox';

export interface Action {
  verb: Verb;
  id: string;
  /** See `markOf`. */
  mark?: string;
  /** For a card that has been revised: the start of its digest when this button was drawn. */
  seen?: string;
  /** It is on a copy of a card that only one person sees, and that no edit reaches. */
  isPrivate?: boolean;
}

/** Stands for options as they read. A position would choose another once they change, and an id may be too long. */
export function markOf(...options: Option[]): string {
  return digestOf(options.map(({ id, label }) => [id, label])).slice(0, 12);
}

export function writeAction({ verb, id, mark = '', isPrivate, seen = '' }: Action): string {
  return `${verb}:${id}:${mark}${`:${isPrivate ? 'private' : ''}:${seen}`.replace(/:+$/, '')}`;
}

export function readAction(text: string): Action {
  const [verb, id = '', mark, copy, seen] = text.split(':');
  return { verb: verb as Verb, id, mark, seen, isPrivate: copy === 'private' };
}
