import { parseDocument } from 'yaml';
import { Refusal } from '../refusal.ts';

const FENCED = /^\s*---[ \t]*\n([\s\S]*?)^(?:---|\.\.\.)[ \t]*(?:\n|(?![\s\S]))/m;
/** A top-level value that is neither quoted nor a list or block, with any lines that continue it. */
const PLAIN_VALUE = /^([\w-]+):[ \t]+(?![\s"'[{|>])(.*(?:\n[ \t]+\S.*)*)/gm;

/** A Markdown file's settings, with their keys in lower case, and its text. */
export function readFrontMatter(source: string): { fields: Record<string, unknown>; body: string } {
  const text = source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  if (!/^\s*---[ \t]*\n/.test(text)) return { fields: {}, body: text.trim() };
  const [whole, yaml] = FENCED.exec(text) ?? [];
  if (whole === undefined || yaml === undefined)
    throw new Refusal('invalid', 'Its settings have no end. Add a line with --- after them.');

  // People write "Use when: tests fail" without quotes, and the CLIs that made these files take it.
  const quoted = yaml.replace(
    PLAIN_VALUE,
    (_, key, value) => `${key}: ${JSON.stringify(value.replace(/\s*\n\s*/g, ' ').trim())}`,
  );
  const documents = [yaml, quoted].map((one) => parseDocument(one, { schema: 'failsafe' }));
  const document = documents.find(({ errors }) => errors.length === 0);
  const fields: unknown = document?.toJS() || {};
  if (!document || typeof fields !== 'object' || Array.isArray(fields)) {
    const [error] = documents[1]?.errors ?? [];
    const cause = error
      ? error.message.replace(
          / at line [\s\S]*/,
          ` in "${quoted.split('\n')[(error.linePos?.[0].line ?? 1) - 1]?.slice(0, 60)}"`,
        )
      : 'they are no list of keys';
    throw new Refusal('invalid', `Its settings cannot be read: ${cause}. Write each as key: value.`);
  }
  const entries = Object.entries(fields as object).map(([key, value]) => [key.toLowerCase(), value]);
  return { fields: Object.fromEntries(entries), body: text.slice(whole.length).trim() };
}

/** Undefined if it is missing or empty. */
export function textField(fields: Record<string, unknown>, key: string): string | undefined {
  const value = fields[key] ?? '';
  if (typeof value !== 'string') throw new Refusal('invalid', `Its ${key} must be text. Put it in quotes.`);
  return value.trim() || undefined;
}

/** A list, or one text in which commas or spaces part the items. Those in brackets belong to an item. */
export function listField(fields: Record<string, unknown>, key: string): string[] | undefined {
  const value = fields[key];
  if (!value) return undefined;
  const items: unknown[] = [value].flat();
  if (items.some((item) => typeof item !== 'string'))
    throw new Refusal('invalid', `Its ${key} must be a list of names, like: Read, Grep`);
  return items.join(',').match(/[^\s,(]+(?:\([^)]*\))?/g) ?? [];
}
