// What each event means to a reader. The pane, the command line, the dashboard and the page only draw these entries.
import type { Card } from '../../core/decisions/card.ts';
import { ANY_HOST } from '../../core/hosts/names.ts';
import type { JournalEvent } from '../../core/runs/protocol.ts';
import { shorten } from '../../lib/text/clip.ts';
import { duration } from '../../lib/text/quantities.ts';
import type { JobState } from '../../work/jobs/states.ts';
import type { StreamedEvent } from './client.ts';

export type Tone = 'faint' | 'good' | 'warn' | 'bad';

export type Entry = { isNested?: boolean } & (
  | { kind: 'said' | 'reply' | 'thought' | 'output'; text: string }
  | { kind: 'note'; mark: '·' | '→' | '✓' | '✗'; tone: Tone; text: string }
  | { kind: 'comment'; text: string }
  | { kind: 'call'; name: string; summary: string; diff?: string }
  | { kind: 'result'; status: string; output: string }
  | { kind: 'request'; card: Card }
  | { kind: 'command'; name: string; command: string }
  | { kind: 'move'; state: JobState; reason: string | null; at: string }
);
export type EntryOf<Kind> = Entry & { kind: Kind };
type EventOf<Type> = Extract<StreamedEvent, { type: Type }>;

const note = (mark: EntryOf<'note'>['mark'], tone: Tone, text: string): Entry => ({ kind: 'note', mark, tone, text });

/** An agent is asked to put these texts between tags, which mean nothing to a reader. */
const withHeadings = (text: string) =>
  text
    .replace(/<finding path="([^"\n]*)" line="([\d-]+)"( removed)?>\s*/g, '\n\n**Finding on** `$1:$2`: ')
    .replaceAll('</finding>', '')
    .replace(
      /<(commit-message|pull-request)(?: ([^<>\n]{1,255}))?>\s*/g,
      (_, tag, name) =>
        `**${tag === 'pull-request' ? 'Pull request' : 'Commit message'}${name ? ` in ${name}` : ''}:** `,
    )
    .replace(/<\/(commit-message|pull-request)( [^<>\n]{1,255})?>/g, '');
const withoutTags = (text: string) => text.replace(', between <commit-message> and </commit-message>', '');

/** What is not here is bookkeeping. */
const READERS: { [Type in StreamedEvent['type']]?: (event: EventOf<Type>) => Entry | false } = {
  message: ({ role, text }) =>
    role === 'user' ? { kind: 'said', text: withoutTags(text) } : { kind: 'reply', text: withHeadings(text) },
  thinking: ({ text }) => ({ kind: 'thought', text }),
  'tool.called': ({ name, summary, diff }) => ({ kind: 'call', name, summary, ...(diff && { diff }) }),
  'tool.finished': ({ status, output }) => ({ kind: 'result', status, output }),
  'request.opened': ({ card }) => ({ kind: 'request', card }),
  'request.answered': ({ summary }) => note('→', 'good', summary),
  'request.withdrawn': ({ reason }) => note('→', 'faint', `No answer is needed any more: ${reason}`),
  // The answer to a run's request is in its journal.
  'decision.answered': ({ runId, summary, by, via }) =>
    !runId && note('→', 'good', `${shorten(summary, 200)} (${by}, ${via})`),
  'shell.started': ({ name, command }) => ({ kind: 'command', name, command }),
  'shell.output': ({ text }) => ({ kind: 'output', text }),
  'shell.ended': ({ passed, summary }) => (passed ? note('✓', 'good', summary) : note('✗', 'bad', summary)),
  compacted: () => note('·', 'faint', 'The conversation was compacted to make room.'),
  'runner.stalled': ({ silentMs }) =>
    silentMs !== null && note('·', 'warn', `The agent has been silent for ${duration(silentMs)}.`),
  notice: ({ level, text }) => note('·', level === 'warning' ? 'warn' : 'faint', text),
  'job.commented': ({ author, text }) => ({ kind: 'comment', text: `${author} comments: ${text}` }),
  'job.host': ({ host, from }) =>
    note(
      '·',
      'faint',
      from === ANY_HOST
        ? `Runs on ${host}.`
        : `Moved from ${from} to ${host === ANY_HOST ? 'any host with room' : host}.`,
    ),
  'cap.warning': ({ text }) => note('·', 'warn', text),
  'job.cleaned': ({ obstacle }) => obstacle !== undefined && note('·', 'warn', `Its worktree was kept: ${obstacle}`),
  'turn.ended': ({ result }) =>
    result.outcome === 'failed'
      ? note('✗', 'bad', result.message)
      : result.outcome === 'interrupted' && note('·', 'warn', 'Interrupted.'),
  'job.state': ({ state, status, reason, at }) => {
    // A request and its answer, or the check's own heading, say as much already.
    const isTold =
      state === 'running' ||
      (state === 'waiting' && status?.kind !== 'held' && status?.kind !== 'asks-reply') ||
      (state === 'checking' && status?.kind === 'running-check');
    return !isTold && { kind: 'move', state, reason, at };
  },
};

/** A check's output is shown apart. */
export const TRANSCRIPT_TYPES = Object.keys(READERS).filter((type) => type !== 'shell.output');

/** An engine can emit anything, and one odd event must not hide the rest. So it is drawn as a note that says so. */
export function drawEvent<Drawn>(
  event: JournalEvent | StreamedEvent,
  draw: (entry: Entry) => Drawn,
): Drawn | undefined {
  try {
    const entry = (READERS[event.type] as ((event: unknown) => Entry | false) | undefined)?.(event);
    if (!entry) return undefined;
    if (
      Object.entries(entry).some(([name, value]) => typeof value !== 'string' && name !== 'card' && name !== 'reason')
    )
      throw new TypeError();
    return draw({ ...entry, isNested: 'parentId' in event && Boolean(event.parentId) });
  } catch {
    return draw(note('·', 'faint', `A malformed ${event.type} event.`));
  }
}

export type Result = Pick<EntryOf<'result'>, 'status' | 'output'>;

/** Finds how a tool call among these events ended. An engine may use a call's id again in its next run. */
export function resultsIn(events: StreamedEvent[]): (event: StreamedEvent) => Result | undefined {
  const results = new Map(
    events.flatMap((event) => (event.type === 'tool.finished' ? [[`${event.runId} ${event.id}`, event]] : [])),
  );
  return (event) => (event.type === 'tool.called' ? results.get(`${event.runId} ${event.id}`) : undefined);
}
