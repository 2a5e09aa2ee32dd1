import { type Command, Option } from 'commander';
import { renderCard } from '../../../panes/transcript.ts';
import type { StreamedEvent } from '../../api/client.ts';
import { messageOf, Refusal } from '../../refusal.ts';
import { wrap } from '../../text/clip.ts';
import { printable } from '../../text/printable.ts';
import { oneLine } from '../../text/visible.ts';
import { askDecision, askMessage } from '../ask.ts';
import { editInEditor } from '../editor.ts';
import { followJob } from '../follow.ts';
import { addEngineOptions, addPersonaOptions, attachOption } from '../job-options.ts';
import { addCommand, type Job, type Session, withSession } from '../session.ts';
import { textOrFile } from '../text-input.ts';
import { folderOf, listThreads, reportFailure, startThread, type ThreadOptions } from '../threads.ts';
import { renderDecision } from '../views/decision.ts';

type Options = ThreadOptions & { new?: boolean; thread?: string };

const HELP = 'Enter sends. /plan turns plan mode on or off, /new starts afresh, and Ctrl-D leaves.';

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
  addEngineOptions(addPersonaOptions(command)).action(withSession(chat));
}

async function chat(session: Session, given: string | undefined, options: Options, command: Command): Promise<void> {
  if (options.list) return listThreads(session, 'chat', options);
  const last = await findThread(session, options);
  if (session.isInteractive && !session.isJson && (given ?? options.file) === undefined)
    return converse(session, last, options);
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

async function takeTurn(session: Session, thread: Job | undefined, text: string, options: Options): Promise<Job> {
  if (!thread) return follow(session, await startThread(session, 'chat', text, options), 0);
  const { id } = thread;
  const { plan, attach } = options;
  const { seq } =
    plan === undefined ? await session.call('jobs.get', { id }) : await session.call('threads.plan', { id, plan });
  return follow(session, await session.call('jobs.say', { id, text, attach, env: session.env }), seq);
}

function follow(session: Session, thread: Job, after: number): Promise<Job> {
  const isShown = (event: StreamedEvent) =>
    !(event.type === 'message' && event.role === 'user') &&
    !(event.type === 'tool.finished' && event.status === 'ok') &&
    event.type !== 'decision.answered';
  const leave = () => {
    session.tell(`\nIts turn goes on. To stop it: muxcrew cancel ${thread.id}`);
    process.exit(130);
  };
  process.once('SIGINT', leave);
  return followJob(session, thread, { after, isShown }).finally(() => process.off('SIGINT', leave));
}

async function converse(session: Session, first: Job | undefined, given: Options): Promise<void> {
  const { paint } = session;
  let [thread, options] = [first, given];
  session.tell(paint.dim(wrap(`${first ? `Going on with "${oneLine(first.title)}". ` : ''}${HELP}`)));
  for (;;) {
    const isPlanning = options.plan ?? thread?.isPlanning ?? false;
    const decision = thread?.decisions[0];
    if (decision) session.tell(`\n${renderCard(decision, paint)}`);
    if (thread && decision?.kind === 'question') {
      await askDecision(session, decision, new AbortController().signal);
      thread = await follow(session, await session.call('jobs.get', { id: thread.id }), thread.seq);
      if (thread.decisions[0]?.id === decision.id) return;
      continue;
    }
    if (decision)
      session.tell(
        paint.dim('/approve carries it out, /edit carries out your version, and /drop drops it. Or talk on.'),
      );
    session.tell('');
    const line = (await askMessage(session, `${isPlanning ? 'plan ' : ''}› `))?.trim();
    if (line === undefined) return;
    try {
      if (line === '/new') thread = undefined;
      else if (line === '/plan') options = { ...options, plan: !isPlanning };
      else if (thread && decision && /^\/(approve|edit|drop)$/.test(line)) {
        const edited = line === '/edit' ? await editInEditor(session, decision) : undefined;
        await session.call('decisions.answer', {
          id: decision.id,
          role: line === '/drop' ? 'deny' : 'approve',
          edited,
        });
        thread = await follow(session, await session.call('jobs.get', { id: thread.id }), thread.seq);
      } else if (/^\/[a-z?]*$/.test(line))
        session.tell(paint.dim(wrap(`${HELP} A plan that waits takes /approve, /edit or /drop.`)));
      else if (line) {
        thread = await takeTurn(session, thread, line, options);
        options = { ...options, plan: undefined, attach: undefined };
        if (thread.state !== 'done') session.tell(paint.red(printable(thread.reason ?? thread.state)));
      }
    } catch (error) {
      session.tell(paint.red(printable(messageOf(error))));
    }
  }
}
