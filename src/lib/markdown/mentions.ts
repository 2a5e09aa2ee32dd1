const CODE = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|(?<!`)(`+)(?!`)[^\n]{0,2000}?(?<!`)\2(?!`)/gm;
/** An `@` inside a word or an address belongs to that. A path with spaces goes in quotes. */
const MENTION =
  /(?<![^\s([{*_,;"'])@(?:"([^"\n]{1,1000})"((?::\d+(?:-\d+)?)?)|([^\s@"`,;!?*]{1,1000})(?![^\s"`,;!?*]))/g;

const AFTER_A_NAME = /(?:['’]s)?[.:)\]}'_]{0,8}$/;
const MOST_MENTIONS = 100;

/** What follows each `@` outside code, once each: the name of an agent or a skill, or a path. */
export function mentionsIn(text: string): string[] {
  if (!text.includes('@')) return [];
  const found = new Set<string>();
  let looked = 0;
  for (const [, quoted, lines, bare = ''] of text.replace(CODE, ' ').matchAll(MENTION)) {
    found.add(quoted ? quoted + lines : bare.replace(AFTER_A_NAME, ''));
    if (found.size === MOST_MENTIONS || ++looked === 100 * MOST_MENTIONS) break;
  }
  return [...found].filter(Boolean);
}

/** The text with those mentions replaced for which `replace` gives something. */
export function replaceMentions(text: string, replace: (mention: string) => string | undefined): string {
  const outsideCode = text.replace(CODE, (code) => ' '.repeat(code.length));
  let [result, end] = ['', 0];
  for (const { 0: whole, 1: quoted, 3: bare = '', index } of outsideCode.matchAll(MENTION)) {
    const name = quoted ?? bare.replace(AFTER_A_NAME, '');
    const replacement = replace(name);
    if (replacement === undefined) continue;
    result += text.slice(end, index) + replacement;
    end = index + (quoted ? whole.length : name.length + 1);
  }
  return result + text.slice(end);
}
