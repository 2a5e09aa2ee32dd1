import { type Command, forEachChild, parse, type Redirection, type SyntaxNode, type Word, type WordPart } from 'unbash';

const LONGEST_COMMAND = 200_000;
/** The parser reads the inside of each substitution anew. */
const MOST_SUBSHELLS_DEEP = 20;
const MOST_READ_CHARACTERS = 600_000;
const MOST_SUBSTITUTIONS = 2000;
/** A shell drops NUL, and expands what follows a $ even from the next line, where the parser sees plain text. */
const MISREAD = /\0|\$\\\n/;
const SEQUENCING = new Set(['Script', 'Statement', 'AndOr', 'Pipeline', 'Command']);
const STRUCTURES = new Set([
  'If',
  'For',
  'ArithmeticFor',
  'Select',
  'While',
  'Case',
  'Function',
  'Coproc',
  'Subshell',
  'BraceGroup',
  'Redirected',
  'TestCommand',
  'ArithmeticCommand',
]);
const HARMLESS_TARGETS = /^\/dev\/(null|stdout|stderr)$/;

export interface ShellWord {
  value: string;
  /** False if the shell would put something else in its place: a variable, a glob, another command's output. */
  isLiteral: boolean;
}

/** A shell process: the line itself, or brackets or a substitution in it. */
export interface Subshell {
  parent?: Subshell;
}

export interface SimpleCommand {
  subshell: Subshell;
  words: ShellWord[];
  /** The names of the variables set in front of it. */
  assigned: string[];
  /** Whether a pipe or a redirection feeds it. */
  isFed: boolean;
  /** The files that its redirections write. */
  writes: ShellWord[];
}

export interface ShellLine {
  /** Every command in the text, however deeply nested, in the order written. */
  commands: SimpleCommand[];
  /** Nothing but literal commands joined by `&&`, `||`, `;` or `|`: they are all that it does. */
  isPlain: boolean;
}

/** Undefined if the text is not valid shell. */
export function parseShell(text: string): ShellLine | undefined {
  if (text.length > LONGEST_COMMAND || MISREAD.test(text)) return undefined;
  if (text.split('$(').length - 1 > MOST_SUBSTITUTIONS) return undefined;
  const line: ShellLine = { commands: [], isPlain: true };
  const deepest = Math.min(MOST_SUBSHELLS_DEEP, MOST_READ_CHARACTERS / text.length);
  let isValid = true;

  function visit(node: SyntaxNode, isFed: boolean, parent?: Subshell): void {
    const subshell = !parent || node.type === 'Subshell' || node.type === 'Script' ? { parent } : parent;
    if ((node.type === 'Script' && node.errors?.length) || depthOf(subshell) > deepest) isValid = false;
    if (!isValid) return;
    if (STRUCTURES.has(node.type)) line.isPlain = false;
    if (node.type === 'Command') addCommand(line, node, isFed, subshell);
    if (node.type === 'Redirected')
      line.commands.push({
        subshell,
        words: [],
        assigned: [],
        isFed,
        writes: node.redirects.flatMap((one) => readRedirect(line, one)),
      });
    forEachChild(node, (child) => {
      const isPiped = node.type === 'Pipeline' && child !== node.commands[0];
      const inherits = SEQUENCING.has(child.type) || STRUCTURES.has(child.type) || child.type === 'CompoundList';
      visit(child, isPiped || (isFed && inherits), subshell);
    });
  }

  visit(parse(text), false);
  return isValid ? line : undefined;
}

function depthOf({ parent }: Subshell): number {
  return parent ? 1 + depthOf(parent) : 0;
}

function addCommand(line: ShellLine, node: Command, isPiped: boolean, subshell: Subshell): void {
  const words = [...(node.name ? [node.name] : []), ...node.args].map((word) =>
    word.type === 'Word' ? toShellWord(word) : { value: word.text, isLiteral: false },
  );
  const assigned = node.prefix.flatMap((one) => (one.type === 'Assignment' ? one.name : []));
  if (assigned.length > 0 || words.some((word) => !word.isLiteral)) line.isPlain = false;
  const writes = node.redirects.flatMap((one) => readRedirect(line, one));
  line.commands.push({
    subshell,
    words,
    assigned,
    writes,
    isFed: isPiped || node.redirects.some((one) => one.operator.startsWith('<')),
  });
}

function readRedirect(line: ShellLine, redirect: Redirection): ShellWord[] {
  const target = redirect.type === 'Redirect' && redirect.target ? toShellWord(redirect.target) : undefined;
  const joinsStreams = redirect.operator.endsWith('&') && /^(\d+|-)$/.test(target?.value ?? '');
  if (joinsStreams || (target?.isLiteral && HARMLESS_TARGETS.test(target.value))) return [];
  line.isPlain = false;
  return target && redirect.operator.includes('>') ? [target] : [];
}

function toShellWord(word: Word): ShellWord {
  return { value: word.value, isLiteral: (word.parts ?? []).every(isLiteral) };
}

function isLiteral(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every(isLiteral);
  // The parser joins such lines, and a shell does not.
  if (part.type === 'AnsiCQuoted') return !part.text.includes('\\\n');
  return part.type === 'Literal' || part.type === 'SingleQuoted';
}
