import { ChevronRight, MessageSquare } from 'lucide-react';
import { memo } from 'react';
import { gistOf } from '../../../../core/decisions/card.ts';
import { drawEvent, type Entry, type Result, resultsIn, TRANSCRIPT_TYPES } from '../../../shared/transcript.ts';
import type { StreamedEvent } from '../../data/api.ts';
import { useEvents } from '../../data/events.ts';
import { wordFor } from '../../data/words.ts';
import { Action } from '../../parts/actions.tsx';
import { Empty, Loading } from '../../parts/basics.tsx';
import { Code, Markdown } from '../../parts/markdown.tsx';
import { useKeepToEnd } from './keep-to-end.ts';

/** The job's state, its cards and its comments have places of their own on the page. */
const SAID = TRANSCRIPT_TYPES.filter((type) => !/^(job\.(?!host)|decision\.|thinking)/.test(type));
// biome-ignore lint/suspicious/noControlCharactersInRegex: a check's colours are what is taken out.
const COLOURS = /\x1b\[[\d;?]*[a-z]|\r/gi;

interface Props {
  id: string;
  /** Names what is drawn under it, which is brought into sight like a new entry. */
  below?: string;
  /** The text of a plan whose card is under it, and which it therefore leaves out. */
  plan?: string;
}

export function Transcript({ id, below, plan }: Props) {
  const { events, hasEarlier, loadEarlier } = useEvents(id, SAID);
  useKeepToEnd(events?.at(-1)?.seq, below);
  if (!events) return <Loading />;
  const resultOf = resultsIn(events);
  const repeated = events.findLast(
    (event) => event.type === 'message' && event.role !== 'user' && String(event.text).trim() === plan?.trim(),
  );
  return (
    <div className="stack transcript" role="log">
      {hasEarlier && <Action run={loadEarlier}>Show earlier</Action>}
      {events.length === 0 && (
        <Empty icon={MessageSquare} title="Nothing has been said yet.">
          What the agent says and does shows here.
        </Empty>
      )}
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
            <ChevronRight />
            <strong>{entry.name}</strong> <code className="one-line">{entry.summary.slice(0, 200)}</code>{' '}
            {result && result.status !== 'ok' && <span className="bad">{wordFor(String(result.status))}</span>}
          </summary>
          {entry.summary.length > 60 && <Code text={entry.summary} isDiff={false} />}
          {entry.diff && <Code text={entry.diff} isDiff />}
          {result?.output && <Code text={String(result.output).replace(COLOURS, '')} isDiff={false} />}
        </details>
      );
    case 'request':
      return line(`Asked: ${gistOf(entry.card).slice(0, 300)}`);
    case 'command':
      return line(`${wordFor(entry.name)}: ${entry.command}`);
    case 'note':
      return line(entry.mark === '→' ? `→ ${entry.text}` : entry.text, `faint ${entry.tone}`);
    default:
      return null;
  }
}
