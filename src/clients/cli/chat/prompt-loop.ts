import { messageOf, Refusal } from '../../../lib/refusal.ts';
import { wrap } from '../../../lib/text/clip.ts';
import { printable } from '../../../lib/text/printable.ts';
import { readSlash } from '../../../lib/text/slash.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { renderCard } from '../../shared/print.ts';
import { askDecision, askMessage } from '../ask.ts';
import { editInEditor } from '../editor.ts';
import type { Job, Session } from '../session.ts';
import type { ThreadOptions } from '../threads.ts';
import { followAnswer, takeTurn } from './turn.ts';

const COMMANDS = ['plan', 'new', 'approve', 'edit', 'drop', 'help'] as const;
const HELP = 'Enter sends. /plan turns plan mode on or off, /new starts afresh, and Ctrl-D leaves.';
const PLAN_HELP = '/approve carries it out, /edit carries out your version, and /drop drops it. Or talk on.';

interface Chat {
  thread: Job | undefined;
  /** For the next message. */
  options: ThreadOptions;
}

/** After a failure, the next message is the retry. */
const cardOf = ({ thread }: Chat) => thread?.decisions.find(({ kind }) => kind !== 'failed');
const isPlanning = ({ thread, options }: Chat) => options.plan ?? thread?.isPlanning ?? false;

/** Holds a chat at a prompt, until the person leaves. */
export async function runChatPrompt(session: Session, first: Job | undefined, options: ThreadOptions): Promise<void> {
  const { paint } = session;
  const chat: Chat = { thread: first, options };
  session.tell(paint.dim(wrap(`${first ? `Going on with "${oneLine(first.title)}". ` : ''}${HELP}`)));
  for (;;) {
    const decision = cardOf(chat);
    if (decision) session.tell(`\n${renderCard(decision, paint)}`);
    if (chat.thread && decision?.kind === 'question') {
      await askDecision(session, decision, new AbortController().signal);
      chat.thread = await followAnswer(session, chat.thread);
      if (chat.thread.decisions[0]?.id === decision.id) return;
      continue;
    }
    if (decision) session.tell(paint.dim(PLAN_HELP));
    session.tell('');
    const line = (await askMessage(session, `${isPlanning(chat) ? 'plan ' : ''}› `))?.trim();
    if (line === undefined) return;
    if (line)
      await takeLine(session, chat, line).catch((error) => session.tell(paint.red(printable(messageOf(error)))));
  }
}

async function takeLine(session: Session, chat: Chat, line: string): Promise<void> {
  const command = readSlash(/^\/\??$/.test(line) ? '/help' : line, COMMANDS);
  if (command?.rest) throw new Refusal('invalid', `Type /${command.name} by itself.`);
  if (command) return runSlashCommand(session, chat, command.name);
  chat.thread = await takeTurn(session, chat.thread, line, chat.options);
  chat.options = { ...chat.options, plan: undefined, attach: undefined };
  const { state, reason } = chat.thread;
  if (state === 'failed' || state === 'cancelled') session.tell(session.paint.red(printable(reason ?? state)));
}

async function runSlashCommand(session: Session, chat: Chat, command: (typeof COMMANDS)[number]): Promise<void> {
  const plan = cardOf(chat);
  if (command === 'new') chat.thread = undefined;
  else if (command === 'plan') chat.options = { ...chat.options, plan: !isPlanning(chat) };
  else if (command === 'help' || !chat.thread || !plan)
    session.tell(session.paint.dim(wrap(`${HELP} A plan that waits takes /approve, /edit or /drop.`)));
  else {
    const edited = command === 'edit' ? await editInEditor(session, plan) : undefined;
    await session.call('decisions.answer', {
      id: plan.id,
      digest: plan.digest,
      role: command === 'drop' ? 'deny' : 'approve',
      edited,
    });
    chat.thread = await followAnswer(session, chat.thread);
  }
}
