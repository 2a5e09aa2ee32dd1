import { type Command, Option } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { readText } from '../../../lib/text/file.ts';
import { LONGEST_MESSAGE_BYTES } from '../../../work/tasks/input-limits.ts';
import { asTyped, editInEditor, sendOrKeep } from '../editor.ts';
import { digestOption } from '../job-options.ts';
import { addCommand, type Session } from '../session.ts';
import { renderAnswered } from '../views/decision.ts';

interface Options {
  edited?: string;
  edit?: boolean;
  digest?: string;
  always?: 'job' | 'project';
  prefix?: boolean;
}

export function define(program: Command): void {
  addCommand(
    program,
    'approve <decision>',
    'say yes to a decision in the inbox',
    'approve m7qe',
    'approve m7qe --always project',
  )
    .option('--edited <file>', 'approve the text in this file in its place; - is standard input')
    .addOption(new Option('--edit', 'change the text in $EDITOR first').conflicts('edited'))
    .addOption(
      new Option('--always <scope>', 'and do not ask about this again')
        .choices(['job', 'project'])
        .conflicts(['edit', 'edited']),
    )
    .option('--prefix', 'with --always: allow its first words with any arguments, as the decision offers')
    .addOption(digestOption())
    .handle(approve);
}

async function approve(
  session: Session,
  prefix: string,
  { edited: file, edit, always, prefix: isForPrefix, digest }: Options,
): Promise<void> {
  if (isForPrefix && !always) throw new Refusal('invalid', '--prefix needs --always job or --always project.');
  const shown = edit ? await session.call('decisions.get', { id: prefix }) : undefined;
  const choice = always
    ? { options: [`allow-${isForPrefix ? 'prefix-' : ''}${always}`] }
    : { role: 'approve' as const };
  const send = (text?: string) =>
    session.call('decisions.answer', {
      id: shown?.id ?? prefix,
      ...choice,
      edited: text && asTyped(text),
      digest: digest ?? shown?.digest,
    });
  const decision = shown
    ? await sendOrKeep(session, await editInEditor(session, shown), send, '--edited')
    : await send(file === undefined ? undefined : await readText(file, LONGEST_MESSAGE_BYTES));
  await session.print(decision, () => renderAnswered(decision, session.paint));
}
