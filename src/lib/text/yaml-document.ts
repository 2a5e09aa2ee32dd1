import { type Document, Lexer, parseDocument } from 'yaml';
import { Refusal } from '../refusal.ts';

/** The library compares each key of a table with all before it. A hundred steps make about 5,000 tokens. */
const MOST_TOKENS = 50_000;

/** Parses YAML, unless that would take long or exhaust the stack. Its faults are in `errors`. */
export function parseYaml(text: string, name: string, options: Parameters<typeof parseDocument>[1]): Document {
  let count = 0;
  for (const _ of new Lexer().lex(text))
    if (++count > MOST_TOKENS)
      throw new Refusal('invalid', `${name} is over the limit of ${MOST_TOKENS} YAML tokens. Shorten it.`);
  try {
    return parseDocument(text, { prettyErrors: false, logLevel: 'silent', ...options });
  } catch (error) {
    throw error instanceof RangeError ? new Refusal('invalid', `${name} is nested too deeply. Flatten it.`) : error;
  }
}
