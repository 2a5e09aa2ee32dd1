import { Refusal } from '../refusal.ts';
import { suggest, typosBetween } from './nearest.ts';

/**
 * The command that a message begins with, and the text after it. A mistyped one is refused, before it costs a turn.
 * Undefined for plain text, such as "/tmp is full".
 */
export function readSlash<Name extends string>(
  text: string,
  names: readonly Name[],
): { name: Name; rest: string } | undefined {
  const [, word, rest = ''] = /^\s*\/([a-z]{1,40})(?!\S)(.*)$/is.exec(text) ?? [];
  if (!word) return undefined;
  const name = names.find((one) => one === word);
  if (name) return { name, rest };
  if (rest.trim() && names.every((one) => typosBetween(word, one) > 1)) return undefined;
  const commands = names.map((one) => `/${one}`);
  const advice = suggest(`/${word}`, commands);
  throw new Refusal('invalid', `There is no command /${word}. ${advice} To send it as text, put it in backticks.`);
}
