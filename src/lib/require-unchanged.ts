import { isDeepStrictEqual } from 'node:util';
import { Refusal } from './refusal.ts';
import { shorten } from './text/clip.ts';
import { wordsOfKey } from './text/plain-issue.ts';

type Values = Record<string, unknown>;

/** As JSON has it, in which null and a missing value are the same. */
const plain = (value: unknown) => JSON.parse(JSON.stringify(value ?? null));
const isSame = (one: unknown, other: unknown) => isDeepStrictEqual(plain(one), plain(other));

/**
 * Refuses an edit that would overwrite what somebody else has saved since it began. Only the fields that are in both
 * `was` and `wanted` count, so two edits of different fields both go through.
 */
export function requireUnchanged(
  what: string,
  { was = {}, now, wanted }: { was?: Values; now: Values; wanted: Values },
) {
  const overtaken = Object.keys(was).filter(
    (key) => key in wanted && !isSame(now[key], was[key]) && !isSame(now[key], wanted[key]),
  );
  if (overtaken.length === 0) return;
  const show = (key: string) => ((now[key] ?? null) === null ? 'not set' : shorten(JSON.stringify(now[key]), 300));
  throw new Refusal(
    'conflict',
    [
      `${what} was changed elsewhere since this edit began, so nothing was saved.`,
      ...overtaken.map((key) => `Now, "${wordsOfKey(key)}" is ${show(key)}.`),
    ].join(' '),
    Object.fromEntries(overtaken.map((key) => [key, `This was changed elsewhere. It is now ${show(key)}.`])),
  );
}
