import { memo, useEffect, useLayoutEffect, useRef } from 'react';
import { gistOf } from '../../../../core/decisions/card.ts';
import { drawEvent, type Entry, type Result, resultsIn, TRANSCRIPT_TYPES } from '../../../shared/transcript.ts';
import type { StreamedEvent } from '../../data/api.ts';
import { useEvents } from '../../data/events.ts';
import { Action } from '../../parts/actions.tsx';
import { Empty } from '../../parts/basics.tsx';
import { Code, Markdown } from '../../parts/markdown.tsx';

/** The job's state, its cards and its comments have places of their own on the page. */
export const SAID = TRANSCRIPT_TYPES.filter((type) => !/^(job\.|decision\.|thinking)/.test(type));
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
  const resultOf = resultsIn(events);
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
          <Drawn key={event.seq} event={event} result={resultOf(event)} />
        ))}
    </div>
  );
}

const Drawn = memo(({ event, result }: { event: StreamedEvent; result: Result | undefined }) =>
  drawEvent(event, (entry) => draw(entry, result)),
);

function draw(entry: Entry, result: Result | undefined) {
  const line = (text: string, look = 'faint') => <p className={`plain ${look}`}>{text}</p>;
  switch (entry.kind) {
    case 'said':
      return line(entry.text, 'said');
    case 'reply':
      return <Markdown text={entry.text} />;
    case 'call':
      return (
        <details className="call">
          <summary>
            <strong>{entry.name}</strong> <code>{entry.summary.slice(0, 200)}</code>{' '}
            {result && result.status !== 'ok' && <span className="bad">{String(result.status)}</span>}
          </summary>
          {entry.summary.length > 60 && <Code text={entry.summary} isDiff={false} />}
          {entry.diff && <Code text={entry.diff} isDiff />}
          {result?.output && <Code text={String(result.output).replace(COLOURS, '')} isDiff={false} />}
        </details>
      );
    case 'request':
      return line(`Asked: ${gistOf(entry.card).slice(0, 300)}`);
    case 'command':
      return line(`${entry.name}: ${entry.command}`);
    case 'output':
      return <pre className="output">{entry.text.replace(COLOURS, '')}</pre>;
    case 'note':
      return line(entry.mark === '→' ? `→ ${entry.text}` : entry.text, entry.tone);
    default:
      return null;
  }
}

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
