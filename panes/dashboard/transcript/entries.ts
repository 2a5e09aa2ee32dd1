import { gistOf } from '../../../src/core/decisions/card.ts';
import type { StreamedEvent } from '../../../src/daemon/operations.ts';
import { shorten } from '../../../src/lib/text/clip.ts';
import { printable } from '../../../src/lib/text/printable.ts';
import { duration, plural } from '../../../src/lib/text/quantities.ts';
import { drawState } from '../parts/states.ts';
import { diffLines } from '../text/diff.ts';
import { heading } from '../text/layout.ts';
import { clip, gap, type Line, type Style, span, spread } from '../text/line.ts';
import { markdown } from '../text/markdown.ts';
import { hang, paragraphs } from '../text/wrap.ts';

export type EventOf<Type> = Extract<StreamedEvent, { type: Type }>;

export interface Look {
  width: number;
  isUnfolded: boolean;
  /** For a tool call: how it ended. */
  result: EventOf<'tool.finished'> | undefined;
}

const FOLDED_MESSAGE_LINES = 12;

/** How each event reads. What is not here is bookkeeping. */
const DRAWERS: { [Type in StreamedEvent['type']]?: (event: EventOf<Type>, look: Look) => Line[] } = {
  message: ({ role, text }, look) => [
    [],
    ...(role === 'user' ? drawSaid(text, look) : markdown(printable(text).trim(), look.width)),
  ],
  thinking: ({ text }, { width, isUnfolded }) =>
    isUnfolded ? lead('▾', text, width, 'faint') : [clip([span(`▸ ${flat(text, width)}`, 'faint')], width)],
  'tool.called': drawCall,
  'tool.finished': () => [],
  'request.opened': ({ card }, { width }) => [clip([span(`? ${flat(gistOf(card), width)}`, 'warn')], width)],
  'request.answered': ({ summary }, { width }) => lead('→', summary, width, 'good'),
  'request.withdrawn': ({ reason }, { width }) => lead('→', `No answer is needed any more: ${reason}`, width, 'faint'),
  'decision.answered': ({ runId, summary, via }, { width }) =>
    runId ? [] : lead('→', `${summary} (${via})`, width, 'good'),
  'shell.started': ({ name, command }, { width }) => [[], ...lead('▶', `${name}: ${command}`, width, 'strong')],
  'shell.output': ({ text }, { width }) => paragraphs(printable(text).replace(/\n$/, ''), width),
  'shell.ended': ({ passed, summary }, { width }) => lead(passed ? '✓' : '✗', summary, width, passed ? 'good' : 'bad'),
  compacted: (_, { width }) => lead('·', 'The conversation was compacted to make room.', width, 'faint'),
  'runner.stalled': ({ silentMs }, { width }) =>
    silentMs === null ? [] : lead('·', `The agent has been silent for ${duration(silentMs)}.`, width, 'warn'),
  notice: ({ level, text }, { width }) => lead('·', text, width, level === 'warning' ? 'warn' : 'faint'),
  'job.commented': ({ author, text }, { width }) => [
    [],
    ...lead('#', `${author} comments: ${shorten(text, 500)}`, width, 'review'),
  ],
  'cap.warning': ({ text }, { width }) => lead('·', text, width, 'warn'),
  'job.cleaned': ({ obstacle }, { width }) =>
    obstacle ? lead('·', `Its worktree was kept: ${obstacle}`, width, 'warn') : [],
  'turn.ended': ({ result }, { width }) => {
    if (result.outcome === 'failed') return lead('✗', result.message, width, 'bad');
    return result.outcome === 'interrupted' ? lead('·', 'Interrupted.', width, 'warn') : [];
  },
  'job.state': ({ state, status, reason, at }, { width }) => {
    // A request and its answer, or the start of the check, say as much already.
    if (state === 'running' || state === 'checking' || (state === 'waiting' && status?.kind !== 'held')) return [];
    const time = span(new Date(at).toTimeString().slice(0, 5), 'faint');
    return [
      [],
      heading(width, [drawState(state)], [time]),
      ...(reason ? paragraphs(printable(reason), width, 'faint') : []),
    ];
  },
};

export const SHELL_TYPES = ['shell.started', 'shell.output', 'shell.ended'];
/** A check's output has a tab of its own. */
export const TRANSCRIPT_TYPES = Object.keys(DRAWERS).filter((type) => type !== 'shell.output');

export function drawEntry(event: StreamedEvent, look: Look): Line[] {
  const draw = DRAWERS[event.type] as (event: StreamedEvent, look: Look) => Line[];
  try {
    const isNested = 'parentId' in event && event.parentId;
    const bar = [span('│ ', 'border')];
    return isNested ? hang(draw(event, { ...look, width: look.width - 2 }), bar, bar) : draw(event, look);
  } catch {
    // An engine can emit anything, and one odd event must not hide the rest of a transcript.
    return lead('·', `A malformed ${event.type} event.`, look.width, 'faint');
  }
}

function drawSaid(text: string, { width, isUnfolded }: Look): Line[] {
  const lines = paragraphs(printable(text).trim(), width - 2, 'accent');
  const hidden = isUnfolded ? 0 : lines.length - FOLDED_MESSAGE_LINES;
  const shown =
    hidden > 1 ? [...lines.slice(0, FOLDED_MESSAGE_LINES), [span(`▸ ${hidden} more lines`, 'faint')]] : lines;
  return hang(shown, [span('› ', 'accent')]);
}

function drawCall({ name, summary, diff }: EventOf<'tool.called'>, { width, isUnfolded, result }: Look): Line[] {
  const isBad = result && result.status !== 'ok';
  const output = printable(result?.output ?? '').trimEnd();
  const size = diff
    ? `+${diff.match(/^\+/gm)?.length ?? 0} -${diff.match(/^-/gm)?.length ?? 0}`
    : output && plural(output.split('\n').length, 'line');
  const end = result
    ? [span(size && !isBad ? `${size} ` : '', 'faint'), isBad ? span(`✗ ${result.status}`, 'bad') : span('✓', 'good')]
    : [span('○', 'busy')];
  const gist = flat(summary, width);
  const head = spread(
    [span(isUnfolded ? '▾ ' : '▸ ', 'busy'), span(flat(name, width), 'strong'), span(` ${gist}`)],
    end,
    width,
  );
  if (!isUnfolded) return isBad && output ? [head, clip([gap(2), span(flat(output, width), 'bad')], width)] : [head];

  const isCut = gist !== summary || name.length + gist.length + 16 > width;
  const details = [
    ...(isCut ? paragraphs(summary, width - 2, 'code') : []),
    ...(diff ? diffLines(diff, width - 2) : []),
    ...(output ? paragraphs(output, width - 2, isBad ? 'bad' : 'faint') : []),
  ];
  return [head, ...hang(details, [gap(2)])];
}

function lead(mark: string, text: string, width: number, style: Style): Line[] {
  return hang(paragraphs(printable(text).trim(), width - 2, style), [span(`${mark} `, style)]);
}

/** The start of a text on one line: more than fills the width, but never megabytes. */
function flat(text: string, width: number): string {
  return text
    .slice(0, 4 * width)
    .trim()
    .replace(/\s*\n\s*/g, '\n');
}
