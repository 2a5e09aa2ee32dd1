import { cost } from '../../lib/text/quantities.ts';
import type { Input, StreamedEvent } from '../shared/client.ts';
import { timeSince } from '../shared/print.ts';
import type { Job, Session } from './session.ts';
import { renderOutcome } from './views/job.ts';
import { printTable } from './views/table.ts';

/** The options that `chat` and `research` share. */
export type ThreadOptions = Omit<Input<'threads.start'>, 'kind' | 'text' | 'folder' | 'skills'> & {
  skill?: string[];
  file?: string;
  list?: boolean;
  general?: boolean;
};

export function folderOf({ general }: ThreadOptions): string | undefined {
  return general ? undefined : process.cwd();
}

export function startThread(
  session: Session,
  kind: 'chat' | 'research',
  text: string,
  options: ThreadOptions,
): Promise<Job> {
  const { engine, model, tier, budget, agent, attach, plan, skill: skills } = options;
  const settings = { engine, model, tier, budget, agent, attach, plan, skills };
  return session.call('threads.start', { kind, text, folder: folderOf(options), ...settings, env: session.env });
}

export async function listThreads(session: Session, kind: 'chat' | 'research', options: ThreadOptions): Promise<void> {
  const threads = await session.call('threads.list', { folder: folderOf(options), kinds: [kind], limit: 1_000_000 });
  const columns = ['ID', 'STATE', 'LAST', 'COST', { title: 'TITLE', shrinksTo: 20 }];
  const rows = threads.map(({ id, state, movedAt, spend, title }) => [
    id,
    state,
    timeSince(movedAt),
    cost(spend),
    title,
  ]);
  await printTable(session, threads, columns, rows, 'There is none here yet.');
}

/** Says why, and sets the exit code, if a thread has ended without an answer. */
export function reportFailure(session: Session, thread: Job): void {
  if (thread.state !== 'failed' && thread.state !== 'cancelled') return;
  session.tell(renderOutcome(thread, session.paint));
  process.exitCode = 1;
}

/** The events that show how a thread gets on, without the text that it will hand in. */
export const isProgress = ({ type }: StreamedEvent) => !['message', 'thinking', 'tool.finished'].includes(type);
