import { isInWorktree, placeOf } from './paths.ts';
import type { SimpleCommand } from './shell.ts';
import { parseShell, type ShellLine } from './shell.ts';
import type { Policy, Rule } from './types.ts';

const READERS = new Set(['ls', 'pwd', 'cat', 'head', 'tail', 'wc', 'grep', 'rg']);
const GIT_READERS = new Set(['status', 'diff', 'log', 'show', 'blame', 'ls-files']);
// Options with which a reader runs a program, writes a file, follows links or reads a list of other files.
const MORE_THAN_READING = /^--(pre|hostname-bin|out|ext|textc|deref|follow|file|search-zip)|^-[^-]*[RLfz]/;

/** Whether every part of a command line is covered by a rule, or plainly only reads the worktree. */
export function isAllowedCommand(command: string, line: ShellLine, cwd: string, policy: Policy): boolean {
  if (policy.rules.some((rule) => rule.type === 'command' && rule.command.trim() === command.trim())) return true;
  if (!line.isPlain || line.commands.length === 0) return false;
  return line.commands.every((part) => isAllowedPart(part, cwd, policy));
}

function isAllowedPart({ words }: SimpleCommand, cwd: string, policy: Policy): boolean {
  const argv = words.map((word) => word.value);
  return (
    policy.rules.some((rule) => covers(rule, argv)) || (policy.mode !== 'reviewed' && onlyReads(argv, cwd, policy))
  );
}

/** With any arguments, these could run anything. */
const RUNS_ITS_ARGUMENTS =
  /^((ba|z|da|k|fi)?sh|eval|exec|env|xargs|find|time(out)?|nohup|nice|watch|sudo|node|perl|ruby|php|python[\d.]*( -m)?|npx|bunx|uvx|git|\S+ (run|exec|dlx|x))$/;

/** The first words of the one command in a line that needs asking, like `npm run test`. */
export function prefixToOffer({ isPlain, commands }: ShellLine, cwd: string, policy: Policy): string | undefined {
  const prefixes = commands
    .filter((part) => !isAllowedPart(part, cwd, policy))
    .map(({ words }) => {
      const [program = '', ...args] = words.map(({ value }) => value);
      const prefix = [program];
      for (const arg of args) {
        const isNeeded = RUNS_ITS_ARGUMENTS.test(prefix.join(' '));
        const isName = isNeeded
          ? /^(-m|[\w.][\w:./-]*)$/.test(arg)
          : prefix.length === 1 && /^[a-z][a-z:-]*$/.test(arg);
        if (!isName) break;
        prefix.push(arg);
      }
      return prefix.join(' ');
    });
  const [prefix = '', ...others] = new Set(prefixes);
  return isPlain && others.length === 0 && /^[\w./][\w:./ -]*$/.test(prefix) && !RUNS_ITS_ARGUMENTS.test(prefix)
    ? prefix
    : undefined;
}

/** `npm test` names that command alone; `npm test *` names it with any further arguments. */
function matchesPattern(pattern: string, argv: string[]): boolean {
  const stem = pattern.replace(/(?<!\s)\s+\*\s*$/, '');
  const words = wordsOf(stem);
  return isSame(words, stem === pattern ? argv : argv.slice(0, words?.length));
}

function covers(rule: Rule, argv: string[]): boolean {
  if (rule.type === 'pattern') return matchesPattern(rule.pattern, argv);
  return rule.type === 'command' && isSame(wordsOf(rule.command), argv);
}

/** The words of a text that is one plain command. */
export function wordsOf(text: string): string[] | undefined {
  const line = parseShell(text);
  return line?.isPlain && line.commands.length === 1 ? line.commands[0]?.words.map((word) => word.value) : undefined;
}

function isSame(expected: string[] | undefined, argv: string[]): boolean {
  return expected?.length === argv.length && expected.every((word, index) => word === argv[index]);
}

function onlyReads([program = '', ...args]: string[], cwd: string, policy: Policy): boolean {
  const staysInside = (arg: string) => isInWorktree(placeOf(arg.replace(/^-[^=/]*=?/, ''), cwd, policy));
  if (program === 'cd') return args.length === 1 && args[0] === policy.root;
  const isReader = program === 'git' ? GIT_READERS.has(args[0] ?? '') : READERS.has(program);
  return isReader && staysInside('.') && args.every((arg) => !MORE_THAN_READING.test(arg) && staysInside(arg));
}
