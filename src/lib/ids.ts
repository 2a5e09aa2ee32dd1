import { randomInt } from 'node:crypto';

// No 0, 1, i, l or o: people read ids off one screen and type them on another.
const LETTERS = 'abcdefghjkmnpqrstuvwxyz';
const SYMBOLS = `${LETTERS}23456789`;

/** A random id that is safe in a path, a branch name and a tmux command, and never looks like a number. */
export function newId(length = 8): string {
  const pick = (from: string) => from.charAt(randomInt(from.length));
  return pick(LETTERS) + Array.from({ length: length - 1 }, () => pick(SYMBOLS)).join('');
}
