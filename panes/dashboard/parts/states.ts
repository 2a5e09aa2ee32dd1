import { duration } from '../../../src/lib/text/quantities.ts';
import type { JobState } from '../../../src/work/jobs/states.ts';
import { type Line, type Span, type Style, span } from '../text/line.ts';

/** Each has a mark of its own, for terminals with no colour. */
const LOOKS: Record<JobState, [mark: string, Style]> = {
  backlog: ['○', 'faint'],
  queued: ['○', 'plain'],
  running: ['●', 'busy'],
  waiting: ['!', 'warn'],
  checking: ['●', 'busy'],
  review: ['◆', 'review'],
  merging: ['●', 'busy'],
  done: ['✓', 'good'],
  failed: ['✗', 'bad'],
  cancelled: ['–', 'faint'],
};

export function drawMark(state: JobState): Span {
  return span(...LOOKS[state]);
}

export function drawState(state: JobState): Span {
  return span(`${LOOKS[state][0]} ${state}`, LOOKS[state][1]);
}

/** The same, with a spinner while there is work going on. */
export function drawActivity(state: JobState): Line {
  const [mark, style] = LOOKS[state];
  return [{ ...span(mark, style), isSpinner: style === 'busy' }, span(` ${state}`, style)];
}

/** In whole minutes, so that a screen at rest stays still. */
export function ageOf(moment: string, now = Date.now()): string {
  const ms = now - Date.parse(moment);
  return ms < 60_000 ? 'now' : duration(ms);
}
