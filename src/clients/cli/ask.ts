import { createInterface } from 'node:readline/promises';
import { messageOf } from '../../lib/refusal.ts';
import { printable } from '../../lib/text/printable.ts';
import { oneLine } from '../../lib/text/visible.ts';
import type { Input } from '../shared/client.ts';
import { asTyped, editInEditor } from './editor.ts';
import type { Decision, Session } from './session.ts';

const PASTE_GAP_MS = 30;

type Choice = Omit<Input<'decisions.answer'>, 'id'>;

/** A line from the person. Undefined if `signal` fires or their input ends first. */
export async function askLine({ output }: Session, prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output });
  reader.on('SIGINT', () => {
    reader.close();
    process.kill(process.pid, 'SIGINT');
  });
  try {
    const ended = new Promise<undefined>((resolve) => reader.once('close', () => resolve(undefined)));
    return await Promise.race([reader.question(prompt, { signal }).catch(() => undefined), ended]);
  } finally {
    reader.close();
  }
}

/** A message, which a paste can give several lines. Enter sends it if nothing comes right behind. */
export async function askMessage({ output }: Session, prompt: string): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output, prompt });
  const lines: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  reader.on('SIGINT', () => reader.close()).prompt();
  const message = await new Promise<string | undefined>((resolve) => {
    reader.once('close', () => resolve(undefined));
    reader.on('line', (line) => {
      lines.push(line);
      reader.setPrompt('');
      clearTimeout(timer);
      timer = setTimeout(() => reader.line === '' && resolve(lines.join('\n')), PASTE_GAP_MS);
    });
  });
  reader.close();
  return message;
}

/** A line that is not shown as it is typed. */
export async function askSecret({ output }: Session, prompt: string): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, terminal: true });
  reader.on('SIGINT', () => reader.close());
  output.write(prompt);
  const line = await new Promise<string | undefined>((resolve) =>
    reader.once('line', resolve).once('close', () => resolve(undefined)),
  );
  reader.close();
  output.write('\n');
  return line;
}

/** Asks until the person has answered, or `signal` says that somebody else has. The card is on screen already. */
export async function askDecision(session: Session, decision: Decision, signal: AbortSignal): Promise<void> {
  const { paint } = session;
  const keys = decision.options.flatMap(({ key, label }, index) =>
    decision.options.some((one) => one.key) ? `${paint.bold(key ?? String(index + 1))} ${oneLine(label)}` : [],
  );
  const canEdit = decision.editable !== null;
  if (canEdit) keys.splice(1, 0, `${paint.bold('e')} Edit it, then approve`);
  const takesNote = decision.options.find((one) => one.key && mayHaveNote(one));
  const how = decision.multiple ? 'Give one or more numbers' : 'Give a number';
  session.tell(
    keys.length > 0
      ? `${keys.join('\n')}\n${paint.dim(`Type a key, then Enter.${takesNote ? ` After ${takesNote.key} you can write a note.` : ''}`)}`
      : `${how}, or your own words.`,
  );
  for (;;) {
    const line = (await askLine(session, '› ', signal))?.trim();
    if (line === undefined) return;
    try {
      if (!line) continue;
      const choice: Choice =
        canEdit && line === 'e'
          ? { role: 'approve', edited: asTyped(await editInEditor(session, decision)) }
          : toChoice(decision, line);
      return void (await session.client.call('decisions.answer', {
        id: decision.id,
        digest: decision.digest,
        ...choice,
      }));
    } catch (error) {
      session.tell(paint.red(printable(messageOf(error))));
    }
  }
}

/** A sentence that happens to start with "a" must not allow anything. */
const mayHaveNote = ({ role, notePrompt }: Decision['options'][number]) => role === 'deny' || notePrompt !== undefined;

function toChoice({ options, freeText }: Decision, line: string): Choice {
  if (/^\d+([\s,]+\d+)*$/.test(line)) {
    return { options: line.split(/[\s,]+/).map((number) => options[Number(number) - 1]?.label ?? number) };
  }
  if (freeText) return { note: line };
  const [word = '', ...note] = line.split(' ');
  const key = { yes: 'y', no: 'n' }[word.toLowerCase()] ?? word;
  const option = options.find((one) => one.key === key);
  if (!option || (note.length > 0 && !mayHaveNote(option))) return { options: [line] };
  return { options: [option.id], note: note.join(' ') || undefined };
}
