import { type Command, Option } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { runChatPrompt } from '../chat/prompt-loop.ts';
import { takeTurn } from '../chat/turn.ts';
import { addEngineOptions, addPersonaOptions, attachOption } from '../job-options.ts';
import { addCommand, type Job, type Session } from '../session.ts';
import { textOrFile } from '../text-input.ts';
import { folderOf, listThreads, reportFailure, type ThreadOptions } from '../threads.ts';
import { renderDecision } from '../views/decision.ts';

type Options = ThreadOptions & { new?: boolean; thread?: string };

export function define(program: Command): void {
  const command = addCommand(
    program,
    'chat [text]',
    'talk to an assistant that knows the code and runs the board',
    'chat',
    'chat "what is stuck, and why?"',
    'chat --new --plan "split up the billing work"',
  )
    .option('-f, --file <path>', 'read the message from a file; - is standard input')
    .option('--new', 'start a conversation, in place of going on with the last')
    .addOption(new Option('--thread <id>', 'go on with this conversation').conflicts('new'))
    .option('--general', 'one that belongs to no project')
    .option('--list', 'list the conversations')
    .option('--plan', 'plan mode: it changes nothing on the board until you approve its plan')
    .option('--no-plan', 'leave plan mode')
    .addOption(attachOption());
  addEngineOptions(addPersonaOptions(command)).handle(chat);
}

async function chat(session: Session, given: string | undefined, options: Options, command: Command): Promise<void> {
  if (options.list) return listThreads(session, 'chat', options);
  const last = await findThread(session, options);
  if (session.isInteractive && !session.isJson && (given ?? options.file) === undefined)
    return runChatPrompt(session, last, options);
  const thread = await takeTurn(session, last, await textOrFile(command, 'message', given, options.file), options);
  reportFailure(session, thread);
  await session.print(thread, () =>
    thread.decisions.map((decision) => `\n${renderDecision(decision, session.paint)}`).join('\n'),
  );
}

/** A conversation keeps the agent that it began with, so naming one starts another. */
async function findThread(session: Session, options: Options): Promise<Job | undefined> {
  const { engine, model, tier, budget, agent, skill, thread } = options;
  const isSetUp = [engine, model, tier, budget, agent, skill].some((option) => option !== undefined);
  if (thread && isSetUp)
    throw new Refusal(
      'invalid',
      `Those options are for a new conversation. To change this one: muxcrew edit ${thread}`,
    );
  if (options.new || isSetUp) return undefined;
  const id =
    thread ??
    (await session.call('threads.list', { folder: folderOf(options), kinds: ['chat'] })).find(
      ({ origin }) => origin === 'person',
    )?.id;
  const found = id === undefined ? undefined : await session.call('jobs.get', { id });
  if (found?.kind === 'job')
    throw new Refusal('invalid', `${found.id} is a job. To give its agent a message: muxcrew say ${found.id} TEXT`);
  return found;
}
