import { isFinished } from '../../work/jobs/states.ts';
import type { StreamedEvent } from '../shared/client.ts';
import { renderCard, renderEvent } from '../shared/print.ts';
import { askDecision } from './ask.ts';
import type { Decision, Job, Session } from './session.ts';
import { watchJob } from './watch.ts';

const AFTER_THE_END = ['merge', 'failed', 'reply'];

/** Shows a job's transcript until it is in review or has ended. On a terminal, its decisions are asked right here. */
export async function followJob(
  session: Session,
  first: Job,
  { after = 0, isShown = (_event: StreamedEvent): boolean => true } = {},
): Promise<Job> {
  const { paint } = session;
  let current: { id: string; asking: AbortController } | undefined;
  // Lines that came while the person was typing an answer.
  const held: string[] = [];
  let { isPlanning } = first;
  // A planner's last message is its plan, which the card shows too, so each is held back until the next event.
  let lastMessage: { said: string; text: string } | undefined;

  function show(text: string): void {
    if (current && session.isInteractive) held.push(text);
    else session.tell(text);
  }

  function flushLastMessage(card?: Decision): void {
    if (lastMessage && lastMessage.said.trim() !== card?.body.trim()) show(lastMessage.text);
    lastMessage = undefined;
  }

  function onJob(job: Job): void {
    isPlanning = job.isPlanning;
    // A chat's plan and cards outlast its turn, and are asked when that is over.
    const decision = job.decisions.find(
      ({ kind, runId }) => !AFTER_THE_END.includes(kind) && (job.kind !== 'chat' || runId !== null),
    );
    if (decision?.id === current?.id) return;
    current?.asking.abort();
    flushLastMessage(decision);
    for (const text of held.splice(0)) session.tell(text);
    current = decision && { id: decision.id, asking: new AbortController() };
    if (!decision || !current) return;
    session.tell(`\n${renderCard(decision, paint)}`);
    if (session.isInteractive) void askDecision(session, decision, current.asking.signal);
    else session.tell(paint.dim(`Answer it from another terminal: muxcrew inbox (${decision.id})`));
  }

  const last = await watchJob(session, first, (job) => job.state === 'review' || isFinished(job), {
    after,
    onJob,
    onEvents(events) {
      const shown = events.filter(isShown).filter(({ type }) => type !== 'request.opened' && type !== 'job.state');
      for (const event of shown) {
        const text = renderEvent(event, paint);
        if (text === undefined) continue;
        flushLastMessage();
        if (isPlanning && event.type === 'message' && event.role === 'assistant')
          lastMessage = { said: event.text, text };
        else show(text);
      }
    },
  });
  flushLastMessage();
  return last;
}
