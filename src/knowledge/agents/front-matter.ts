import { Refusal } from '../../lib/refusal.ts';
import { adviceOnStrayMarks } from '../../lib/text/stray-marks.ts';
import { parseYaml } from '../../lib/text/yaml-document.ts';

const OPENING = /^\s*---[^\S\n]*\n/;
const CLOSING = /^(?:---|\.\.\.)[^\S\n]*$/m;
/** Such a file would be read as having no settings, which leaves an agent all tools. */
const DISGUISED = /\0|^\s*```\w*\s*---/;
/** A text for people, unless it is a block or wholly in quotes. It takes in the lines up to the next key. */
const PROSE =
  /^(description|role):[ \t]+(?![\s|>]|"(?:[^"\\]|\\[\s\S])*"[ \t]*$|'(?:[^']|'')*'[ \t]*$)(.*(?:\n(?![\w"'\u200b-]+[^\S\n]*:).*)*)/gim;
/** What starts a line of the examples in such a text, and is no key. */
const SPEAKER = /^(?=(?:[Uu]ser|[Aa]ssistant|Context|Commentary|Examples?):)/gm;
const TAGGED = /<(example|commentary)>(?:(?!<\1>)[\s\S])*?<\/\1>/g;
/** One line that is not YAML only for the colon in its value, or for a lone star. */
const LOOSE_VALUE = /^([\w-]+):[ \t]+(\w[^\n#]*?: .*|\*)[ \t]*$(?!\n[ \t])/gm;

/** A Markdown file's settings, with their keys in lower case and without dashes, and its text. */
export function readFrontMatter(source: string): { fields: Record<string, unknown>; body: string } {
  const text = source.replace(/\r\n?/g, '\n');
  const [disguise] = DISGUISED.exec(text) ?? [];
  if (disguise) throw new Refusal('invalid', `${adviceOnStrayMarks(disguise)}`);
  const rest = text.replace(OPENING, '');
  if (rest === text) return { fields: {}, body: text.trim() };
  const closing = CLOSING.exec(rest);
  if (!closing) throw new Refusal('invalid', 'Its settings have no end. Add a line with --- after them.');
  const entries = Object.entries(readSettings(rest.slice(0, closing.index))).map(([key, value]) => [
    key.toLowerCase().replace(/[-_\s\u200b]/g, ''),
    value,
  ]);
  return { fields: Object.fromEntries(entries), body: rest.slice(closing.index + closing[0].length).trim() };
}

function readSettings(yaml: string): object {
  // People write "Use when: tests fail" and "issue #12" without quotes, and the CLIs that made these files take it.
  const unfold = (value: string) =>
    value
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => line && !line.startsWith('# '))
      .join(' ');
  const quoted = yaml
    .replace(TAGGED, (tagged) => tagged.replaceAll('\n', '\n '))
    .replace(SPEAKER, ' ')
    .replace(PROSE, (_, key, value) => `${key}: ${JSON.stringify(unfold(value))}`)
    .replace(LOOSE_VALUE, (_, key, value) => `${key}: ${JSON.stringify(value)}`);
  // As in those CLIs, the last value of a repeated key counts.
  const document = parseYaml(quoted, 'It', { schema: 'failsafe', uniqueKeys: false });
  const unreadableAt = (offset = 0) => {
    const [line = ''] = quoted.slice(quoted.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
    const advice =
      adviceOnStrayMarks(line) ??
      'Write each as key: value, and put a value that has a colon or starts with * in quotes.';
    return new Refusal('invalid', `Its settings cannot be read at "${line.slice(0, 60)}". ${advice}`);
  };
  if (document.errors[0]) throw unreadableAt(document.errors[0].pos[0]);
  let fields: unknown;
  try {
    fields = document.toJS() || {};
  } catch {
    // YAML takes a value that starts with a star for the name of another.
    throw unreadableAt(quoted.search(/[\s[,]\*/) + 1);
  }
  if (typeof fields !== 'object' || Array.isArray(fields)) throw unreadableAt();
  return fields as object;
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
  const list = items.join(',');
  if (list.lastIndexOf('(') > list.lastIndexOf(')'))
    throw new Refusal('invalid', `Its ${key} has a ( that is never closed. Add the ).`);
  return list.match(/[^\s,(]+(?:\([^)]*\))?/g) ?? [];
}
