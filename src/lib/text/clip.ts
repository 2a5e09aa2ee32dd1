const LONGEST_WORD = 400;

/** The start of a text, ending in an ellipsis if there was more. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Surrogate}$/u, '')}…`;
}

/** The same, cut between words. A secret that was cut in two could no longer be found and masked. */
export function shortenByWords(text: string, length: number): string {
  if (text.length <= length) return text;
  let end = length - 1;
  while (end > 0 && /\S/.test(text[end] ?? '')) end--;
  // Some scripts have no spaces, and few secrets are that long.
  return length - end > LONGEST_WORD ? shorten(text, length) : `${text.slice(0, end)}…`;
}

/** Both ends of a long text, with a mark that says how much is missing between them. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2);
  const head = text.slice(0, half).replace(/\p{Surrogate}$/u, '');
  const tail = text.slice(-half).replace(/^\p{Surrogate}/u, '');
  return `${head}\n[… ${text.length - head.length - tail.length} characters cut …]\n${tail}`;
}

/** Without a colon that would lead to the lines which are left out. */
export function firstLine(text: string): string {
  return text.replace(/:?\n[\s\S]*/, '');
}

export function lastLines(text: string, count: number): string {
  return text.trimEnd().split('\n').slice(-count).join('\n');
}

export function indent(text: string, prefix: string): string {
  return prefix + text.replaceAll('\n', `\n${prefix}`);
}

/** Breaks long lines of prose at spaces. A terminal would break them inside words. */
export function wrap(text: string, width = process.stdout.columns): string {
  if (!width || width < 20) return text;
  const fitting = new RegExp(`(.{1,${width}})(?: +|$)|(\\S+) *`, 'g');
  return text.replace(/^.+$/gm, (line) =>
    line.length > width ? (line.match(fitting) ?? []).map((part) => part.trimEnd()).join('\n') : line,
  );
}

/** Names as people type a few of them. */
export const listIn = (typed = '') => typed.split(/[\s,]+/).filter(Boolean);
