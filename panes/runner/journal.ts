import type { JournalEvent } from '../../src/core/runs/protocol.ts';
import { clipMiddle } from '../../src/lib/text/clip.ts';
import { appender } from './append.ts';

/** Longer texts are cut in the journal, with a mark. `raw.jsonl` keeps them whole. */
const LONGEST_TEXT = 64 * 1024;
/** What a person decides on, has decided, or has yet to get across is never cut. */
const KEPT_WHOLE = new Set<JournalEvent['type']>(['request.opened', 'request.answered', 'runner.ended']);
/** These are on disk before anything follows from them. The daemon flushes the rest before it stores them. */
const FLUSHED = new Set<JournalEvent['type']>(['agent.started', 'request.answered', 'usage', 'runner.ended']);

/** Writes an event down, then shows it. */
export type Recorder = (event: JournalEvent) => void;

export function openJournal(file: string, show: Recorder): Recorder {
  const append = appender(file);
  let hasEnded = false;
  return (event) => {
    // The daemon reads no further than the end, and counts a command that comes later as not applied.
    if (hasEnded) return;
    const line = JSON.stringify({ ...event, at: new Date() }, KEPT_WHOLE.has(event.type) ? undefined : clipTexts);
    append(`${line}\n`, FLUSHED.has(event.type) || (event.type === 'message' && event.role === 'user'));
    hasEnded = event.type === 'runner.ended';
    show(JSON.parse(line));
  };
}

function clipTexts(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? clipMiddle(value, LONGEST_TEXT) : value;
}
