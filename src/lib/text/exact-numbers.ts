import { Refusal } from '../refusal.ts';

/** A string needs no end, or one without would be searched again from each quote in it. */
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|(-?\d[\d.]*)([eE][-+]?\d+)?/g;
/** Any number of up to this many digits survives a double. */
const EXACT_DIGITS = 15;

/** Refuses JSON with a number that parsing might round. It must be given the text, since afterwards nobody can tell. */
export function requireExactNumbers(json: string): void {
  for (const [whole, number] of json.matchAll(STRING_OR_NUMBER)) {
    const digits = number?.replace(/\D/g, '').replace(/^0+|(?<!0)0+$/g, '');
    if (!digits || (/^-?\d+$/.test(whole) && Number.isSafeInteger(Number(whole)))) continue;
    const size = Math.abs(Number(whole));
    if (digits.length > EXACT_DIGITS || size < 1e-300 || size > Number.MAX_SAFE_INTEGER)
      throw new Refusal(
        'invalid',
        `The JSON number ${whole.slice(0, 60)} is too precise to be exact. Send it as a string, in quotes.`,
      );
  }
}
