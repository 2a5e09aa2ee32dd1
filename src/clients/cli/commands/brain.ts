import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { indent } from '../../../lib/text/clip.ts';
import { printable } from '../../../lib/text/printable.ts';
import { editAndSave } from '../library-files.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { textOrFile } from '../text-input.ts';

export function define(program: Command): void {
  const brain = addCommand(
    program,
    'brain',
    "notes that every one of this project's runs receives",
    'brain add "Money is in cents."',
  );
  const sub = subcommandsOf(brain);
  const fromFile = ['-f, --file <path>', 'read the note from a file; - is standard input'] as const;
  sub('ls', 'list the notes', 'ls').handle(list);
  sub('add [text]', 'add a note; with no text, in $EDITOR', 'add "Money is in cents."')
    .option(...fromFile)
    .handle((session, ...rest: Rest) => save(session, undefined, ...rest));
  sub('edit <note> [text]', 'replace a note; with no text, in $EDITOR', 'edit k3fa')
    .option(...fromFile)
    .handle(save);
  sub('rm <note>', 'remove a note', 'rm k3fa').handle(remove);
}

type Rest = [text: string | undefined, options: { file?: string }, command: Command];

async function list(session: Session): Promise<void> {
  const notes = await session.call('brain.list', { folder: process.cwd() });
  const render = ({ id, text }: (typeof notes)[number]) =>
    `${session.paint.bold(id)}  ${indent(printable(text), ' '.repeat(10)).trimStart()}`;
  await session.printList(notes, render, 'No notes yet. To add one: muxcrew brain add TEXT');
}

async function save(session: Session, id: string | undefined, ...[given, { file }, command]: Rest): Promise<void> {
  const folder = process.cwd();
  const send = (text: string, was?: string) => session.call('brain.save', { folder, id, text, was });
  async function edit() {
    const old =
      id === undefined
        ? { text: '' }
        : (await session.call('brain.list', { folder })).find((note) => note.id.startsWith(id));
    if (!old) throw new Refusal('missing', `There is no note ${id}. See: muxcrew brain ls`);
    return editAndSave(session, old.text, (text) => send(text, old.text));
  }
  const note =
    (given ?? file) === undefined && session.isInteractive
      ? await edit()
      : await send(await textOrFile(command, 'note', given, file));
  await session.print(note, () => `Saved ${note.id}. Runs that start from now on get it.`);
}

async function remove(session: Session, id: string): Promise<void> {
  const note = await session.call('brain.remove', { folder: process.cwd(), id });
  await session.print(note, () => `Removed: ${printable(note.text)}`);
}
