import { parseDocument } from 'yaml';
import { Refusal } from '../refusal.ts';

const FENCED = /^\s*---[ \t]*\n([\s\S]*?)^(?:---|\.\.\.)[ \t]*(?:\n|(?![\s\S]))/m;
/** A text for people, with all lines up to the next key, unless it is a block or wholly in quotes. */
const PROSE =
  /^(description|role):[ \t]+(?![\s|>]|"(?:[^"\\]|\\.)*"[ \t]*$|'(?:[^']|'')*'[ \t]*$)(.*(?:\n(?![\w-]+:).*)*)/gim;

/** A Markdown file's settings, with their keys in lower case and without dashes, and its text. */
export function readFrontMatter(source: string): { fields: Record<string, unknown>; body: string } {
  const text = source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  if (!/^\s*---[ \t]*\n/.test(text)) return { fields: {}, body: text.trim() };
  const [whole, yaml] = FENCED.exec(text) ?? [];
  if (whole === undefined || yaml === undefined)
    throw new Refusal('invalid', 'Its settings have no end. Add a line with --- after them.');

  // People write "Use when: tests fail" and "issue #12" without quotes, and the CLIs that made these files take it.
  const unfold = (value: string) =>
    value
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => line && !line.startsWith('# '))
      .join(' ');
  const quoted = yaml.replace(PROSE, (_, key, value) => `${key}: ${JSON.stringify(unfold(value))}`);
  const document = parseDocument(quoted, { schema: 'failsafe' });
  const [error] = document.errors;
  const fields: unknown = (!error && document.toJS()) || {};
  if (error || typeof fields !== 'object' || Array.isArray(fields)) {
    const line = quoted.split('\n')[(error?.linePos?.[0].line ?? 1) - 1]?.slice(0, 60);
    throw new Refusal(
      'invalid',
      `Its settings cannot be read at "${line}". Write each once, as key: value, and put a value that has a colon in quotes.`,
    );
  }
  const entries = Object.entries(fields as object).map(([key, value]) => [
    key.toLowerCase().replace(/[-_]/g, ''),
    value,
  ]);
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
