import type { Command } from 'commander';
import { Refusal } from '../../lib/refusal.ts';
import { readText } from '../../lib/text/file.ts';
import { printable } from '../../lib/text/printable.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { LONGEST_MESSAGE_BYTES } from '../../work/tasks/input-limits.ts';
import { editText, sendOrKeep } from './editor.ts';
import { addCommand, type Session } from './session.ts';

type Noun = 'agent' | 'skill';
interface Options {
  file?: string;
  project?: boolean;
}

/** `new`, `edit` and `rm`, which are the same for agents and skills. */
export function addWritingCommands(parent: Command, noun: Noun, example: string): void {
  const fromFile = ['-f, --file <path>', 'take the text from a file, not from $EDITOR; - is standard input'] as const;
  const write = (isNew: boolean) => (session: Session, name: string, options: Options) =>
    save(session, noun, name, isNew, options);
  addCommand(parent, 'new <name>', `write a new ${noun}, for all your projects`, `${noun} new ${example}`)
    .option('--project', "put it in this project's .muxcrew folder")
    .option(...fromFile)
    .handle(write(true));
  addCommand(parent, 'edit <name>', 'change its file', `${noun} edit ${example}`)
    .option(...fromFile)
    .handle(write(false));
  addCommand(parent, 'rm <name>', 'delete its file', `${noun} rm ${example}`).handle(async (session, name: string) => {
    const removed = await session.call(`${noun}s.remove`, { folder: process.cwd(), name });
    await session.print(removed, () => `Deleted ${oneLine(removed.path)}`);
  });
}

async function save(
  session: Session,
  noun: Noun,
  name: string,
  isNew: boolean,
  { file, project }: Options,
): Promise<void> {
  const which = { folder: process.cwd(), name };
  const source = await session.call(`${noun}s.source`, { ...which, isNew });
  if (!isNew && !source.path)
    throw new Refusal('missing', `No file has the name ${name}. To make one: muxcrew ${noun} new ${name}`);
  const send = (text: string) =>
    session.call(`${noun}s.save`, { ...which, text, was: source.text, isNew, inProject: project });
  const item =
    file === undefined
      ? await editAndSave(session, source.text, send)
      : await send(await readText(file, LONGEST_MESSAGE_BYTES));
  await session.print(item, () => `Saved the ${noun} ${item.name} in ${oneLine(item.path ?? '')}`);
}

/** A text that is refused is kept, so that the person need not write it again. */
export async function editAndSave<Result>(
  session: Session,
  before: string,
  send: (text: string) => Promise<Result>,
): Promise<Result> {
  return sendOrKeep(session, await editText(session, before, 'draft.md'), send, '--file');
}

export function warnOfFaults({ paint }: Session, faults: { path: string; message: string }[]): string[] {
  return faults.map(({ path, message }) => paint.red(printable(`${path}: ${message}`)));
}
