import { isMap, isNode, isScalar } from 'yaml';
import { Refusal } from '../../lib/refusal.ts';
import { adviceOnStrayMarks, findHiddenKey } from '../../lib/text/stray-marks.ts';
import { parseYaml } from '../../lib/text/yaml-document.ts';

const OPENING = /^\s*---[^\S\n]*\n/;
const CLOSING = /^(?:---|\.\.\.)[^\S\n]*$/m;
/** Such a file would be read as having no settings, which leaves an agent all tools. */
const DISGUISED = /\0|^\s*```\w*\s*---/;
/** A text for people, unless it is a block or wholly in quotes. It takes in the lines up to the next key. */
const PROSE =
  /^(description|role):[ \t]+(?![\s|>]|"(?:[^"\\]|\\[\s\S])*"[ \t]*$|'(?:[^']|'')*'[ \t]*$)(.*(?:\n(?![\w"'\u200b-]+[^\S\n]*:).*)*)/gim;
const KEY = /^([\w"'\u200b-]+)[^\S\n]*:/;
/** These start lines of the examples in such a text. */
const SPEAKER = /^([Uu]ser|[Aa]ssistant|Context|Commentary|Examples?)$/;
const SETTING = /^(name|description|role|model|engine|tier|color)$/i;
/** One line that is not YAML only for the colon in its value, or for a lone star. It must hide no list of tools. */
const LOOSE_VALUE = /^([\w-]+):[ \t]+(?!.*tools?:)(?=\w[^\n#]*: |\*[ \t]*$)([^\n#]*)(?:(?<= )#.*)?$(?!\n[ \t])/gim;

/** A Markdown file's settings, with their keys in lower case and without dashes, and its text. */
export function readFrontMatter(source: string): { fields: Record<string, unknown>; body: string } {
  const text = source.replace(/\r\n?/g, '\n');
  const [disguise] = DISGUISED.exec(text) ?? [];
  if (disguise) throw new Refusal('invalid', `${adviceOnStrayMarks(disguise)}`);
  const rest = text.replace(OPENING, '');
  if (rest === text) return { fields: {}, body: text.trim() };
  const closing = CLOSING.exec(rest);
  if (!closing) throw new Refusal('invalid', 'Its settings have no end. Add a line with --- after them.');
  const fields = new Map<string, unknown>();
  for (const [written, value] of readSettings(rest.slice(0, closing.index))) {
    const key = written.toLowerCase().replace(/[-_\s\u200b]/g, '');
    const before = fields.get(key);
    // As in the CLIs, the last value of a repeated key counts. But no repeat lifts a limit on tools altogether.
    fields.set(key, key === 'disallowedtools' && before ? [before, value || []].flat() : value || (before ?? value));
  }
  return { fields: Object.fromEntries(fields), body: rest.slice(closing.index + closing[0].length).trim() };
}

/** Indents the lines of a description's examples that look like keys. */
function withExamplesIndented(yaml: string): string {
  let [isProse, openTags] = [false, 0];
  const all = yaml.split('\n');
  const lastClosed = all.findLastIndex((line) => /^\s*<\/(?:example|commentary)>/.test(line));
  const lines = all.map((line, index) => {
    const [, key] = KEY.exec(line) ?? [];
    // A tag that is never closed hides no setting, and none hides a limit on tools.
    const isSetting = (name: string) => /tool/i.test(name) || (SETTING.test(name) && index > lastClosed);
    const isExample = key !== undefined && isProse && !isSetting(key) && (openTags > 0 || SPEAKER.test(key));
    if (key && !isExample) [isProse, openTags] = [/^(description|role):[ \t]+[^\s|>"']/i.test(line), 0];
    for (const [, closes] of line.matchAll(/<(\/?)(?:example|commentary)>/g)) openTags += closes ? -1 : 1;
    return isExample ? ` ${line}` : line;
  });
  return lines.join('\n');
}

/** Each key with its value, in the order written. */
function readSettings(yaml: string): [string, unknown][] {
  // People write "Use when: tests fail" and "issue #12" without quotes, and the CLIs that made these files take it.
  const unfold = (value: string) =>
    value
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => line && !line.startsWith('# '))
      .join(' ');
  const quoted = withExamplesIndented(yaml)
    .replace(PROSE, (_, key, value) => `${key}: ${JSON.stringify(unfold(value))}`)
    .replace(LOOSE_VALUE, (_, key, value) => `${key}: ${JSON.stringify(value.trim())}`);
  const document = parseYaml(quoted, 'It', { schema: 'failsafe', uniqueKeys: false });
  const unreadableAt = (blamed = 0) => {
    const offset = findHiddenKey(quoted) ?? blamed;
    const [line = ''] = quoted.slice(quoted.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
    const advice =
      adviceOnStrayMarks(line) ??
      'Write each as key: value, and put a value that has a colon or starts with * in quotes.';
    return new Refusal('invalid', `Its settings cannot be read at "${line.slice(0, 60)}". ${advice}`);
  };
  if (document.errors[0]) throw unreadableAt(document.errors[0].pos[0]);
  const { contents } = document;
  if (!contents || (isScalar(contents) && !contents.value)) return [];
  if (!isMap(contents)) throw unreadableAt();
  try {
    return contents.items.map(({ key, value }) => [String(key), isNode(value) ? value.toJS(document) : value]);
  } catch {
    // YAML takes a value that starts with a star for the name of another.
    throw unreadableAt(quoted.search(/[\s[,]\*/) + 1);
  }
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
