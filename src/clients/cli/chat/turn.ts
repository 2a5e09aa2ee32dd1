import type { StreamedEvent } from '../../shared/client.ts';
import { followJob } from '../follow.ts';
import type { Job, Session } from '../session.ts';
import { startThread, type ThreadOptions } from '../threads.ts';

/** Sends a message, to a new chat if there is none, and prints the answer as it comes. */
export async function takeTurn(
  session: Session,
  thread: Job | undefined,
  text: string,
  options: ThreadOptions,
): Promise<Job> {
  if (!thread) return follow(session, await startThread(session, 'chat', text, options), 0);
  const { id } = thread;
  const { plan, attach } = options;
  const { seq } =
    plan === undefined ? await session.call('jobs.get', { id }) : await session.call('threads.plan', { id, plan });
  return follow(session, await session.call('jobs.say', { id, text, attach, env: session.env }), seq);
}

/** Prints what the assistant does once its question or plan has been answered. */
export async function followAnswer(session: Session, { id, seq }: Job): Promise<Job> {
  return follow(session, await session.call('jobs.get', { id }), seq);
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
