import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nothingToEdit } from '../../core/decisions/choose.ts';
import { newId } from '../../lib/ids.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { readText } from '../../lib/text/file.ts';
import { LONGEST_MESSAGE_BYTES } from '../../work/tasks/input-limits.ts';
import { editorArguments } from './review/editor-arguments.ts';
import type { Decision, Session } from './session.ts';

const NOT_FOUND = 127;

/** A decision's text after the person has changed it in their editor. */
export function editInEditor(session: Session, { kind, title, editable }: Decision): Promise<string> {
  if (editable === null) throw nothingToEdit({ kind, title });
  return editText(session, editable, kind === 'permission' ? 'command.sh' : `${kind}.md`);
}

/** Editors end a file with a newline, and some end lines with a carriage return that a shell would take as text. */
export function asTyped(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?<!\n)\n+$/, '');
}

export async function editText(session: Session, text: string, name: string): Promise<string> {
  const folder = mkdtempSync(join(session.home.root, 'edit-'));
  const file = join(folder, name);
  try {
    writeFileSync(file, text.endsWith('\n') ? text : `${text}\n`);
    editFile(session, file);
    return await readText(file, LONGEST_MESSAGE_BYTES);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A text that is refused is kept in a file, for the option that takes one. */
export async function sendOrKeep<Result>(
  { home }: Session,
  text: string,
  send: (text: string) => Promise<Result>,
  option: string,
): Promise<Result> {
  try {
    return await send(text);
  } catch (error) {
    const draft = join(home.root, `draft-${newId()}.md`);
    writeFileSync(draft, text, { mode: 0o600 });
    throw new Refusal(
      'invalid',
      `${messageOf(error)}\nYour text is in ${draft}. Mend it there, and give it with ${option}.`,
    );
  }
}

export function editFile({ env }: Session, file: string, line?: number): void {
  // As with git, the variable is a shell command and may hold options.
  const editor = env.VISUAL || env.EDITOR || 'vi';
  if (editor === 'vi' && !process.stdin.isTTY)
    throw new Refusal(
      'conflict',
      'vi needs a terminal. Set $EDITOR, or give the text in a file: --help names the option.',
    );
  const words = line ? editorArguments(editor, file, line) : [file];
  const { status } = spawnSync('/bin/sh', ['-c', `${editor} "$@"`, 'editor', ...words], { stdio: 'inherit' });
  if (status === NOT_FOUND) throw new Refusal('missing', `There is no editor called ${editor}. Set $EDITOR to yours.`);
  if (status !== 0) throw new Refusal('conflict', `${editor} did not exit cleanly, so muxcrew took nothing from it.`);
}
