import { resolve } from 'node:path';
import { isInWorktree, placeOf, worktreesReached } from './paths.ts';
import type { SimpleCommand } from './shell.ts';
import { parseShell, type ShellLine } from './shell.ts';
import { type Policy, type Rule, worktreesOf } from './types.ts';

const READERS = new Set(['ls', 'pwd', 'cat', 'head', 'tail', 'wc', 'grep', 'rg']);
const GIT_READERS = new Set(['status', 'diff', 'log', 'show', 'blame', 'ls-files']);
// Options with which a reader runs a program, writes a file, follows links or reads a list of other files.
const MORE_THAN_READING = /^--(pre|hostname-bin|out|ext|textc|deref|follow|file|search-zip)|^-[^-]*[RLfz]/;

/** Whether every part of a command line is covered by a rule, or plainly only reads the worktree. */
export function isAllowedCommand(command: string, line: ShellLine, cwd: string, policy: Policy): boolean {
  if (isRuledIn(cwd, policy, (rule) => rule.type === 'command' && rule.command.trim() === command.trim())) return true;
  if (!line.isPlain || line.commands.length === 0) return false;
  const { parts, folder } = afterMove(command, line, cwd, policy);
  return parts.every((part) => isAllowedPart(part, folder, policy));
}

/** A repository's rules hold for the commands that run in its worktree, and for no others. */
const isRuledIn = (cwd: string, policy: Policy, fits: (rule: Rule) => boolean) =>
  worktreesReached('.', cwd, policy).every(({ rules }) => rules.some(fits));

/** Only after a `cd … &&` at its start is it certain where the rest of a line runs. This follows one to another worktree. */
export function afterMove(command: string, { commands }: ShellLine, cwd: string, policy: Policy) {
  const target = commands[0]?.words[1]?.value;
  // With any other start, the shell would search CDPATH.
  const folder = target && /^(\.\.)?\//.test(target) ? resolve(cwd, target) : undefined;
  // What follows a job in the background runs where the line began.
  const isCertain =
    /^\s*cd[ \t]+([\w./-]+|'[^']*'|"[^"]*")[ \t]*&&/.test(command) && !/(?<![&>])&(?!&)|\\[&>]/.test(command);
  return folder && isCertain && policy.others?.length && worktreesOf(policy).some(({ root }) => root === folder)
    ? { parts: commands.slice(1), folder }
    : { parts: commands, folder: cwd };
}

function isAllowedPart({ words }: SimpleCommand, cwd: string, policy: Policy): boolean {
  const argv = words.map((word) => word.value);
  return (
    isRuledIn(cwd, policy, (rule) => covers(rule, argv)) || (policy.mode !== 'reviewed' && onlyReads(argv, cwd, policy))
  );
}

/** With any arguments, these could run anything. */
const RUNS_ITS_ARGUMENTS =
  /^((ba|z|da|k|fi)?sh|eval|exec|env|xargs|find|time(out)?|nohup|nice|watch|sudo|node|perl|ruby|php|python[\d.]*( -m)?|npx|bunx|uvx|git|\S+ (run|exec|dlx|x))$/;

/** The first words of the one command in a line that needs asking, like `npm run test`. */
export function prefixToOffer(command: string, line: ShellLine, cwd: string, policy: Policy): string | undefined {
  const { parts, folder } = afterMove(command, line, cwd, policy);
  const prefixes = parts
    .filter((part) => !isAllowedPart(part, folder, policy))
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
  return line.isPlain && others.length === 0 && /^[\w./][\w:./ -]*$/.test(prefix) && !RUNS_ITS_ARGUMENTS.test(prefix)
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
  if (program === 'cd')
    return args.length === 1 && worktreesReached('.', cwd, policy).every(({ root }) => root === args[0]);
  const isReader = program === 'git' ? GIT_READERS.has(args[0] ?? '') : READERS.has(program);
  return isReader && staysInside('.') && args.every((arg) => !MORE_THAN_READING.test(arg) && staysInside(arg));
}
