import { useEffect, useRef, useState } from 'react';
import { AWAY, call, type Input, type Name, type Output, type StreamedEvent } from './api.ts';
import { follow } from './stream.ts';

const REST_MS = 250;
const RETRY_MS = 1000;
/** What agents say is most of the stream, and only an open transcript needs it. */
const SKIPPED = 'message,thinking,tool.called,shell.output,context,turn.ended,request.opened';

export type Change = (event: StreamedEvent) => boolean;
export const changesStanding: Change = ({ type }) =>
  /^(job|run|decision|queue|config|project|routine|library|device)\.|^usage$/.test(type);
export const ofType =
  (pattern: RegExp): Change =>
  ({ type }) =>
    pattern.test(type);
export const never: Change = () => false;

/** Each is told of events, or with none that it may have missed some. */
const followers = new Set<(events?: StreamedEvent[]) => void>();

/** The page's one stream. Tells whether the daemon is out of reach. */
export function useIsAway(): boolean {
  const [isAway, setIsAway] = useState(false);
  useEffect(() => {
    const end = new AbortController();
    const tell = (events?: StreamedEvent[]) => {
      for (const follower of followers) follower(events);
    };
    function onLink(isUp: boolean): void {
      setIsAway(!isUp);
      if (isUp) tell();
    }
    follow(() => `skip=${SKIPPED}`, { onEvents: tell, onLink }, end.signal);
    return () => end.abort();
  }, []);
  return isAway;
}

export interface Live<Value> {
  value?: Value;
  fault?: string;
}

/** An operation's answer, asked for again whenever an event may have changed it. With no input, nothing is asked. */
export function useLive<Operation extends Name>(
  name: Operation,
  input: Input<Operation> | undefined,
  isChangedBy = changesStanding,
): Live<Output<Operation>> {
  const question = JSON.stringify(input);
  const [answer, setAnswer] = useState<Live<Output<Operation>> & { to?: string }>({});
  const latest = useRef(isChangedBy);
  latest.current = isChangedBy;

  useEffect(() => {
    if (question === undefined) return;
    const to = `${name} ${question}`;
    let [isBusy, isStale, isOver] = [false, false, false];
    async function ask(): Promise<void> {
      isStale = isBusy;
      if (isBusy || isOver) return;
      isBusy = true;
      const next = await call(name, JSON.parse(question)).then(
        (value) => ({ value }),
        (error: Error) => ({ fault: error.message }),
      );
      // What was last known stays, and with it any form that is open. While the daemon is away, the banner says so.
      const isAway = 'fault' in next && next.fault === AWAY;
      if (!isOver)
        setAnswer((old) => (old.to !== to ? { ...next, to } : isAway ? old : { value: old.value, ...next, to }));
      await new Promise((resolve) => setTimeout(resolve, isAway ? RETRY_MS : REST_MS));
      isBusy = false;
      if (isStale || isAway) void ask();
    }
    const follower = (events?: StreamedEvent[]) => void ((events?.some(latest.current) ?? true) && ask());
    followers.add(follower);
    void ask();
    return () => {
      isOver = true;
      followers.delete(follower);
    };
  }, [name, question]);
  return answer.to === `${name} ${question}` ? answer : {};
}
