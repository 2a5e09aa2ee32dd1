import { memo, useEffect, useLayoutEffect, useRef } from 'react';
import { gistOf } from '../../../../core/decisions/card.ts';
import type { StreamedEvent } from '../../data/api.ts';
import { useEvents } from '../../data/events.ts';
import { Action } from '../../parts/actions.tsx';
import { Empty } from '../../parts/basics.tsx';
import { Code, Markdown } from '../../parts/markdown.tsx';

type Result = Extract<StreamedEvent, { type: 'tool.finished' }>;

export const SAID = [
  'message',
  'tool.called',
  'tool.finished',
  'request.opened',
  'request.answered',
  'notice',
  'shell.started',
  'shell.ended',
  'turn.ended',
  'cap.warning',
];
export const PRINTED = ['shell.started', 'shell.output', 'shell.ended'];
const NEAR_END_PX = 200;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a check's colours are what is taken out.
const COLOURS = /\x1b\[[\d;?]*[a-z]|\r/gi;

interface Props {
  id: string;
  types: string[];
  whenEmpty: string;
  /** Names what is drawn under it, which is brought into sight like a new entry. */
  below?: string;
  /** The text of a plan whose card is under it, and which it therefore leaves out. */
  plan?: string;
}

export function Transcript({ id, types, whenEmpty, below, plan }: Props) {
  const { events, hasEarlier, loadEarlier } = useEvents(id, types);
  useKeepToEnd(events?.at(-1)?.seq, below);
  if (!events) return null;
  const results = new Map(
    events.flatMap((event) => (event.type === 'tool.finished' ? [[`${event.runId} ${event.id}`, event]] : [])),
  );
  const repeated = events.findLast(
    (event) => event.type === 'message' && event.role !== 'user' && String(event.text).trim() === plan?.trim(),
  );
  return (
    <div className="transcript" role="log">
      {hasEarlier && <Action run={loadEarlier}>Show earlier</Action>}
      {events.length === 0 && <Empty>{whenEmpty}</Empty>}
      {events
        .filter((event) => event !== repeated)
        .map((event) => (
          <Entry
            key={event.seq}
            event={event}
            result={event.type === 'tool.called' ? results.get(`${event.runId} ${event.id}`) : undefined}
          />
        ))}
    </div>
  );
}

/** An engine can send anything, so each text is made one. */
const Entry = memo(({ event, result }: { event: StreamedEvent; result: Result | undefined }) => {
  const line = (text: unknown, look = 'faint') => <p className={`plain ${look}`}>{String(text)}</p>;
  switch (event.type) {
    case 'message':
      return event.role === 'user' ? line(event.text, 'said') : <Markdown text={String(event.text)} />;
    case 'tool.called':
      return (
        <details className="call">
          <summary>
            <strong>{String(event.name)}</strong> <code>{String(event.summary).slice(0, 200)}</code>{' '}
            {result && result.status !== 'ok' && <span className="bad">{String(result.status)}</span>}
          </summary>
          {String(event.summary).length > 60 && <Code text={String(event.summary)} isDiff={false} />}
          {event.diff && <Code text={String(event.diff)} isDiff />}
          {result?.output && <Code text={String(result.output).replace(COLOURS, '')} isDiff={false} />}
        </details>
      );
    case 'request.opened':
      return line(`Asked: ${gistOf(event.card).slice(0, 300)}`);
    case 'request.answered':
      return line(`→ ${event.summary}`, 'good');
    case 'notice':
    case 'cap.warning':
      return line(event.text, event.type === 'notice' && event.level === 'info' ? 'faint' : 'warn');
    case 'shell.started':
      return line(`${event.name}: ${event.command}`);
    case 'shell.output':
      return <pre className="output">{event.text.replace(COLOURS, '')}</pre>;
    case 'shell.ended':
      return line(event.summary, event.passed ? 'good' : 'bad');
    case 'turn.ended':
      return event.result?.outcome === 'failed' ? line(event.result.message, 'bad') : null;
    default:
      return null;
  }
});

/** Follows what is new, unless the reader has scrolled away from the end. */
function useKeepToEnd(last: number | undefined, below: string | undefined): void {
  const isAtEnd = useRef(true);
  useEffect(() => {
    const note = () => {
      isAtEnd.current = document.documentElement.scrollHeight - scrollY - innerHeight < NEAR_END_PX;
    };
    addEventListener('scroll', note, { passive: true });
    return () => removeEventListener('scroll', note);
  }, []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: what is below moves the end too.
  useLayoutEffect(() => {
    if (last !== undefined && isAtEnd.current) scrollTo(0, document.documentElement.scrollHeight);
  }, [last, below]);
}
