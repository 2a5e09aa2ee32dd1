import { shorten } from './clip.ts';

const SHOWN_LINES = 15;
const LAST_LINES = 5;
const LONGEST_LINE = 200;
/** How test runners and compilers begin to tell of one. */
const FAILURE = /^\s*(not ok\b|[✖✗×] |(--- )?FAIL(ED)?\b|\w*Error\b.*:|error(\[\w+\])?:|\S+ (- )?error\b)/;

/** The line at which to start reading a failed command's output: its first failure, or else its last line. */
export function lineOfFailure(lines: string[]): number {
  const first = lines.findIndex((line) => FAILURE.test(line.slice(0, LONGEST_LINE)));
  return first === -1 ? Math.max(0, lines.length - 1) : first;
}

/** The end of a failed command's output. Where later successes have pushed the first failure out of that, both. */
export function excerptOfFailure(output: string): string {
  const lines = output
    .trimEnd()
    .split('\n')
    .map((line) => shorten(line, LONGEST_LINE));
  const end = lines.slice(-SHOWN_LINES);
  const first = lines.findIndex((line) => FAILURE.test(line));
  if (first === -1 || end.some((line) => FAILURE.test(line))) return end.join('\n');
  return [...lines.slice(first, first + SHOWN_LINES - LAST_LINES), '…', ...lines.slice(-LAST_LINES)].join('\n');
}
