const CODE = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|(?<!`)(`+)(?!`)[^\n]{0,2000}?(?<!`)\2(?!`)/gm;
/** An `@` inside a word or an address belongs to that. A path with spaces goes in quotes. */
const MENTION =
  /(?<![^\s([{*_,;"'])@(?:"([^"\n]{1,1000})"((?::\d+(?:-\d+)?)?)|([^\s@"`,;!?*]{1,1000})(?![^\s"`,;!?*]))/g;

const MOST_MENTIONS = 100;

/** What follows each `@` outside code, once each: the name of an agent or a skill, or a path. */
export function mentionsIn(text: string): string[] {
  if (!text.includes('@')) return [];
  const found = new Set<string>();
  let looked = 0;
  for (const [, quoted, lines, bare = ''] of text.replace(CODE, ' ').matchAll(MENTION)) {
    found.add(quoted ? quoted + lines : bare.replace(/(?:['’]s)?[.:)\]}'_]{0,8}$/, ''));
    if (found.size === MOST_MENTIONS || ++looked === 100 * MOST_MENTIONS) break;
  }
  return [...found].filter(Boolean);
}
