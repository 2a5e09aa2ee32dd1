import { basename, resolve } from 'node:path';
import { folded } from '../../system/home/inside.ts';
import { isInWorktree, type Place, placeOf } from '../policy/paths.ts';
import { parseShell, type ShellLine, type ShellWord, type SimpleCommand, type Subshell } from '../policy/shell.ts';
import type { Leaving, Objection, Policy } from '../policy/types.ts';
import { reliesOnSandbox } from '../policy/types.ts';
import { dangerOf, hasFlag, reasonToLeave } from './dangers.ts';

const SHELLS = new Set(['sh', 'bash', 'zsh', 'dash', 'ksh', 'fish']);
const INTERPRETERS = /^(python[\d.]*|node|perl|ruby|php|source|\.)$/;
const DOWNLOADERS = new Set(['curl', 'wget', 'fetch']);
/** Programs that run their arguments as a command. */
const WRAPPERS = new Set([
  'env',
  'command',
  'builtin',
  'exec',
  'nohup',
  'setsid',
  'nice',
  'ionice',
  'time',
  'timeout',
  'stdbuf',
  'xargs',
  'watch',
  'find',
  'busybox',
  'npx',
  'bunx',
  'uvx',
  'pipx',
  'flock',
]);
/** Programs that do so only after `exec`, `dlx`, `run` or `-m`. */
const LAUNCHERS = new Set(['npm', 'pnpm', 'yarn', 'uv', 'poetry', 'python', 'python3']);
const WRITES_EVERY_ARGUMENT = new Set([
  'tee',
  'touch',
  'rm',
  'rmdir',
  'unlink',
  'mv',
  'mkdir',
  'truncate',
  'chmod',
  'chown',
]);
const WRITES_LAST_ARGUMENT = new Set(['cp', 'install', 'ln', 'rsync']);
/** Each `cd` in a line costs time by the length of the path so far. */
const LONGEST_FOLDER = 1024;
const MOST_NESTING = 5;
const MOST_WRAPPED_WORDS = 40;
/** Wrappers within scripts within wrappers multiply them. */
const MOST_JUDGED_WORDS = 20_000;
/** Each different word is looked up on disk. */
const MOST_LOOKUPS = 2000;
/** After each `cd`, the same words are looked up again. */
const MOST_MOVES = 300;

/** `isContained` marks what could do no harm in the sandbox. */
type Finding = Objection & { isContained?: true };

interface GuardState {
  policy: Policy;
  /** Follows `cd`. Undefined once it has gone somewhere that cannot be told from the text. */
  cwd: string | undefined;
  depth: number;
  downloads: boolean;
  /** Shared with every script in the line. */
  judged: { words: number; moves: number; places: Map<string, Place> };
}

/** The guards' objection to a command line, if any. A refusal outranks a question. */
export function guardCommand(line: ShellLine | undefined, cwd: string, policy: Policy): Objection | undefined {
  const objections = [
    ...guardLine(line, { policy, cwd, depth: 0, downloads: false, judged: { words: 0, moves: 0, places: new Map() } }),
  ];
  const kept = objections.filter((one) => !(reliesOnSandbox(policy) && 'isContained' in one));
  const leaving = kept.flatMap((one) => ('ask' in one && one.leaves ? one : []));
  const first = kept.find((one) => 'refuse' in one) ?? leaving[0] ?? kept[0];
  if (!first) return undefined;
  if ('refuse' in first) return { refuse: first.refuse };
  return { ask: first.ask, ...(first.leaves && { leaves: leaving.flatMap(({ leaves = [] }) => leaves) }) };
}

function* guardLine(line: ShellLine | undefined, outer: GuardState): Generator<Finding> {
  if (!line || outer.depth > MOST_NESTING) return yield unreadable('cannot be parsed', outer.policy);
  const downloads =
    outer.downloads || line.commands.some(({ words }) => words.some((word) => DOWNLOADERS.has(programIn(word.value))));
  const state = { ...outer, depth: outer.depth + 1, downloads };
  // A `cd` lasts until its subshell ends.
  const folders = new Map<Subshell, string | undefined>();
  function folderOf(shell: Subshell | undefined): string | undefined {
    if (!shell) return outer.cwd;
    return folders.has(shell) ? folders.get(shell) : folderOf(shell.parent);
  }
  for (const command of line.commands) {
    state.cwd = folderOf(command.subshell);
    const readings = unwrap(command.words);
    state.judged.words += readings.reduce((sum, words) => sum + words.length, command.writes.length);
    const lookups = state.judged.places.size + command.words.length + command.writes.length;
    if (state.judged.words > MOST_JUDGED_WORDS || lookups > MOST_LOOKUPS || state.judged.moves > MOST_MOVES)
      return yield unreadable('has too many words to be judged', state.policy);
    for (const target of command.writes) yield* guardWrite(target, state);
    for (const words of readings) yield* guardOne({ ...command, words }, state, words === command.words);
    folders.set(command.subshell, state.cwd);
  }
}

// Every wrapper has options of its own, so any of its later words is taken as a possible start of the real command.
function unwrap(words: ShellWord[]): ShellWord[][] {
  const [program = '', ...args] = valuesOf(words);
  const isLauncher = LAUNCHERS.has(programIn(program)) && args.some((arg) => /^(exec|dlx|run|-m)$/.test(arg));
  if (!WRAPPERS.has(programIn(program)) && !isLauncher) return [words];
  return [words, ...words.slice(1, MOST_WRAPPED_WORDS).map((_, index) => words.slice(index + 1))];
}

function* guardOne(command: SimpleCommand, state: GuardState, isOutermost: boolean): Generator<Finding> {
  const [name, ...rest] = command.words;
  if (!name) return;
  if (!name.isLiteral && isOutermost) yield ask('runs a program whose name is computed');
  const program = programIn(name.value);
  const args = valuesOf(rest);
  const danger = dangerOf(program, args);
  if (danger) yield ask(danger);
  const listed = state.policy.alwaysAsk?.find((pattern) => isListed(pattern, [program, ...args]));
  if (listed) yield { ask: `this command is on the always_ask list (${listed})` };
  const forbidden = state.policy.neverRun?.find((pattern) => isListed(pattern, [program, ...args]));
  if (forbidden) yield { refuse: `a deny rule in the CLI's settings forbids ${forbidden}` };
  const leaving = state.policy.sandbox && reasonToLeave(program, args);
  if (leaving) yield { ask: `this command ${leaving}`, leaves: [asLeaving(command.words)] };
  if (program === 'git' && leavesWorktree(command, state)) yield ask('aims git at another checkout');
  if (rest.some((word) => place(word, state) === 'home')) yield ask("reaches into muxcrew's home");
  yield* guardScript(program, command, state);
  for (const target of writtenBy(program, rest)) yield* guardWrite(target, state);
  // These are the shell's own only in these very letters.
  if (name.value !== 'cd' && name.value !== 'pushd') return;
  state.cwd = folderAfter(rest.at(-1), state);
  state.judged.moves++;
}

function asLeaving(words: ShellWord[]): Leaving {
  const computed = words.findIndex(({ isLiteral }) => !isLiteral);
  return { words: valuesOf(computed === -1 ? words : words.slice(0, computed)), isWhole: computed === -1 };
}

// Options may come between the words, as in `kubectl -n prod delete`, so they need only come in order.
function isListed(pattern: string, [program, ...args]: string[]): boolean {
  const [listed = '', ...words] = pattern
    .trim()
    .split(/\s+/)
    .filter((word) => word !== '*');
  return (
    programIn(listed) === program &&
    args.reduce((found, arg) => (arg === words[found] ? found + 1 : found), 0) === words.length
  );
}

function* guardScript(
  program: string,
  { words: [, ...rest], isFed }: SimpleCommand,
  state: GuardState,
): Generator<Finding> {
  const isShell = SHELLS.has(program) || program === 'eval';
  if (!isShell && !INTERPRETERS.test(program)) return;
  const operands = rest.filter((word) => !word.value.startsWith('-'));
  const isComputed = operands.some((word) => !word.isLiteral);
  const readsScript = isFed && (operands.length === 0 || rest.some((word) => /^-s?$/.test(word.value)));
  if (state.downloads && (readsScript || isComputed)) return yield ask('runs a download as a script');
  if (!isShell) return;
  const isInline = program === 'eval' || hasFlag(valuesOf(rest), /c/);
  if (readsScript || (isInline && isComputed)) return yield ask('runs a script that is computed');
  if (!isInline) return;
  const scripts = valuesOf(operands);
  for (const script of program === 'eval' ? [scripts.join(' ')] : scripts) yield* guardLine(parseShell(script), state);
}

function* guardWrite(target: ShellWord, state: GuardState): Generator<Finding> {
  const where = place(target, state);
  if (where === 'protected') yield { refuse: `${target.value} is on the never-write list` };
  else if (where === 'home') yield { refuse: `${target.value} is in muxcrew's home`, isContained: true };
  else if (where === 'outside' && target.value !== '/dev/null') yield ask('writes outside the worktree');
  else if (!target.isLiteral && /^(`|\$(?!\{?PWD\b))/.test(target.value))
    yield ask('writes to a path that is computed');
}

function writtenBy(program: string, words: ShellWord[]): ShellWord[] {
  const operands = words.filter((word) => !word.value.startsWith('-'));
  if (WRITES_EVERY_ARGUMENT.has(program)) return operands;
  if (WRITES_LAST_ARGUMENT.has(program)) {
    // The target may be a folder, and then the sources' names count.
    const [target, sources] = [operands.at(-1), operands.slice(0, -1)];
    const isFolder = target && (sources.length > 1 || /(^|\/)\.*$/.test(target.value));
    return isFolder
      ? sources.map(({ value }) => ({ ...target, value: `${target.value}/${basename(value)}` }))
      : operands.slice(-1);
  }
  return program === 'sed' && hasFlag(valuesOf(words), /i/, '--in-place') ? operands.slice(1) : [];
}

function leavesWorktree({ words, assigned }: SimpleCommand, state: GuardState): boolean {
  if (assigned.some((name) => /^GIT_(DIR|WORK_TREE)$/.test(name))) return true;
  if (words.some(({ value }) => /^--(git-dir|work-tree)/.test(value))) return true;
  // Only a -C before the subcommand names a folder.
  let cwd = state.cwd;
  for (let at = 1; words[at]?.value.startsWith('-'); at += /^-[cC]$/.test(words[at]?.value ?? '') ? 2 : 1) {
    if (words[at]?.value === '-C') cwd = folderAfter(words[at + 1], { ...state, cwd });
  }
  return cwd === undefined || !isInWorktree(placeOf('.', cwd, state.policy));
}

function folderAfter(word: ShellWord | undefined, { cwd }: GuardState): string | undefined {
  if (!word?.isLiteral || /^[~-]/.test(word.value)) return undefined;
  const folder = word.value.startsWith('/') ? word.value : cwd && resolve(cwd, word.value);
  return folder && folder.length <= LONGEST_FOLDER ? folder : undefined;
}

function place({ value }: ShellWord, { cwd = '/', policy, judged: { places } }: GuardState): Place {
  const key = `${cwd}\0${value}`;
  const found = places.get(key) ?? placeOf(value.replace(/^\$(HOME\b|\{HOME\})/, '~'), cwd, policy);
  places.set(key, found);
  return found;
}

/** The sandbox knows nothing of the person's lists of commands. */
function unreadable(reason: string, { alwaysAsk = [], neverRun = [] }: Policy): Finding {
  return alwaysAsk.length + neverRun.length > 0 ? { ask: `this command ${reason}` } : ask(reason);
}

/** A Mac runs `rm` for `RM`. */
const programIn = (word: string) => folded(basename(word));

const valuesOf = (words: ShellWord[]) => words.map(({ value }) => value);

function ask(reason: string): Finding {
  return { ask: `this command ${reason}`, isContained: true };
}
