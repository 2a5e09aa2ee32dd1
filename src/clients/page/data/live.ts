import { useEffect, useRef, useState } from 'react';
import { messageOf } from '../../../lib/refusal.ts';
import { type Change, changesOverview, LiveAnswer } from '../../shared/live.ts';
import { AWAY, call, client, type Input, type Name, type Output } from './api.ts';

const RETRY_MS = 1000;
const LONGEST_REFRESH_MS = 10_000;
/** What agents say is most of the stream, and only an open transcript needs it. */
const SKIPPED = ['message', 'thinking', 'tool.called', 'shell.output', 'context', 'turn.ended', 'request.opened'];

export const ofType =
  (pattern: RegExp): Change =>
  ({ type }) =>
    pattern.test(type);
export const never: Change = () => false;

const followers = new Set<LiveAnswer<unknown>>();
/** Answers for which the daemon may run every CLI. They hold nothing that a form edits, so no save waits for them. */
const slowOnes = new WeakSet<LiveAnswer<unknown>>();

/** Asks again for all that is on screen, and tells whether the answers came. */
export function refreshLive(): Promise<boolean> {
  const all = [...followers].filter((one) => !slowOnes.has(one));
  const answers = Promise.all(all.map((one) => one.reload())).then(() => !all.some((one) => one.isUnanswered));
  return Promise.race([answers, new Promise<boolean>((resolve) => setTimeout(resolve, LONGEST_REFRESH_MS, false))]);
}

/** The page's one stream. Tells whether the daemon is out of reach. */
export function useIsAway(): boolean {
  const [isAway, setIsAway] = useState(false);
  useEffect(() => {
    const end = new AbortController();
    function onOpen(): void {
      setIsAway(false);
      for (const follower of followers) follower.catchUp();
    }
    async function follow(): Promise<void> {
      for await (const events of client.events({
        skip: SKIPPED,
        signal: end.signal,
        onOpen,
        onAway: () => setIsAway(true),
      }))
        for (const follower of followers) follower.take(events);
    }
    // Only its own end stops it.
    follow().catch(() => {});
    return () => end.abort();
  }, []);
  return isAway;
}

/** Lets live answers hear of a job's command output too, which the page's stream leaves out. */
export function useOutputEvents(jobId: string): void {
  useEffect(() => {
    const end = new AbortController();
    async function follow(): Promise<void> {
      for await (const events of client.events({ jobId, signal: end.signal }))
        for (const follower of followers) follower.take(events.filter(({ type }) => type === 'shell.output'));
    }
    follow().catch(() => {});
    return () => end.abort();
  }, [jobId]);
}

export interface Live<Value> {
  value?: Value;
  fault?: string;
}

/** An operation's answer, asked for again whenever an event may have changed it. With no input, nothing is asked. */
export function useLive<Operation extends Name>(
  name: Operation,
  input: Input<Operation> | undefined,
  isChangedBy = changesOverview,
): Live<Output<Operation>> {
  const question = JSON.stringify(input);
  const [answer, setAnswer] = useState<Live<Output<Operation>> & { to?: string }>({});
  const latest = useRef(isChangedBy);
  latest.current = isChangedBy;

  useEffect(() => {
    if (question === undefined) return;
    const to = `${name} ${question}`;
    function redraw(): void {
      if (!followers.has(live)) return;
      const { value, fault, isUnanswered } = live;
      setAnswer({ value, fault: fault ?? (isUnanswered && value === undefined ? AWAY : undefined), to });
      if (isUnanswered) setTimeout(() => live.catchUp(), RETRY_MS);
    }
    const live = new LiveAnswer(
      { redraw, isAway: (error) => messageOf(error) === AWAY },
      () => call(name, JSON.parse(question)),
      (event) => latest.current(event),
    );
    followers.add(live);
    if (/^engines\.|^config\.choices$|^hosts\.list$/.test(name)) slowOnes.add(live);
    live.catchUp();
    return () => void followers.delete(live);
  }, [name, question]);
  return answer.to === `${name} ${question}` ? answer : {};
}
