import { basename } from 'node:path';
import argumentsFor from 'launch-editor/get-args.js';

/** launch-editor knows the graphical editors, but few of those for a terminal. */
const TAKES_PLUS = /^(vi|view|vim(\.\w+)?|nvim|nvi|vis|nano|pico|micro|kak|mg|ne|jed|mcedit|gedit|(sensible-)?editor)$/;
const TAKES_COLON = /^(hx|helix)$/;

/** What opens a file at a line. `editor` is a shell command. One that is not known gets only the file. */
export function editorArguments(editor: string, file: string, line: number): string[] {
  const words = (editor.match(/(?:"[^"]*"|'[^']*'|\\.|\S)+/g) ?? []).map((word) => word.replace(/["'\\]/g, ''));
  const program = basename(words.find((word) => word !== 'env' && !/^\w+=/.test(word)) ?? '');
  if (TAKES_PLUS.test(program)) return [`+${line}`, file];
  if (TAKES_COLON.test(program)) return [`${file}:${line}`];
  return argumentsFor(program, file, line).map(String);
}
