import { stripVTControlCharacters } from 'node:util';
import type { Environment } from '../process/environment.ts';

export interface Command {
  program: string;
  args: string[];
  /** Only additions, and no secret: a client runs the command in the person's terminal. */
  env: Environment;
}

/** A way to run something on another machine. */
export interface Route {
  /** Where the worker keeps its things. It may start with `~` or with a variable of the other side, as in `$NAME/x`. */
  folder: string;
  /** `script` is POSIX sh. Its input, output and exit code are the command's. */
  command(script: string, options?: { isTerminal?: boolean }): Command;
  /** One message with the cause and the fix, from what a command that failed has printed. */
  explain(stderr: string): string;
}

const LONGEST_QUOTE = 300;

/** Words of another machine, made fit to be shown in a message. */
export function quotable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ')
    .trim()
    .slice(0, LONGEST_QUOTE);
}

/** The line that says why a program failed: the last one, unless Node has printed an error with its stack. */
export function lastWords(stderr: string): string {
  const lines = stderr.split('\n').map(quotable).filter(Boolean);
  const error = lines.at(-1)?.startsWith('Node.js v') ? lines.findLast((line) => /^\w*Error\b/.test(line)) : undefined;
  return error ?? lines.at(-1) ?? '';
}
