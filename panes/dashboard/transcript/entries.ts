import { drawEvent, type Entry, type EntryOf, type Result } from '../../../src/clients/shared/transcript.ts';
import { gistOf } from '../../../src/core/decisions/card.ts';
import type { StreamedEvent } from '../../../src/daemon/events.ts';
import { shorten } from '../../../src/lib/text/clip.ts';
import { printable } from '../../../src/lib/text/printable.ts';
import { plural } from '../../../src/lib/text/quantities.ts';
import { drawState } from '../parts/states.ts';
import { diffLines } from '../text/diff.ts';
import { heading } from '../text/layout.ts';
import { clip, gap, type Line, type Style, span, spread } from '../text/line.ts';
import { markdown } from '../text/markdown.ts';
import { hang, paragraphs } from '../text/wrap.ts';

export interface DrawOptions {
  width: number;
  isUnfolded: boolean;
  /** For a tool call: how it ended. */
  result: Result | undefined;
}

const FOLDED_MESSAGE_LINES = 12;

export function drawEntry(event: StreamedEvent, options: DrawOptions): Line[] {
  const bar = [span('│ ', 'border')];
  const lines = drawEvent(event, (entry) =>
    entry.isNested ? hang(draw(entry, { ...options, width: options.width - 2 }), bar, bar) : draw(entry, options),
  );
  return lines ?? [];
}

function draw(entry: Entry, options: DrawOptions): Line[] {
  const { width, isUnfolded } = options;
  switch (entry.kind) {
    case 'said':
      return [[], ...drawSaid(entry.text, options)];
    case 'reply':
      return [[], ...markdown(printable(entry.text).trim(), width)];
    case 'thought':
      return isUnfolded
        ? lead('▾', entry.text, width, 'faint')
        : [clip([span(`▸ ${flat(entry.text, width)}`, 'faint')], width)];
    case 'call':
      return drawCall(entry, options);
    case 'result':
      return [];
    case 'request':
      return [clip([span(`? ${flat(gistOf(entry.card), width)}`, 'warn')], width)];
    case 'command':
      return [[], ...lead('▶', `${entry.name}: ${entry.command}`, width, 'strong')];
    case 'output':
      return paragraphs(printable(entry.text).replace(/\n$/, ''), width);
    case 'comment':
      return [[], ...lead('#', shorten(entry.text, 500), width, 'review')];
    case 'note':
      return lead(entry.mark, entry.text, width, entry.tone);
    case 'move': {
      const { at, state, reason } = entry;
      if (state === 'checking') return [];
      const time = span(new Date(at).toTimeString().slice(0, 5), 'faint');
      return [
        [],
        heading(width, [drawState(state)], [time]),
        ...(reason ? paragraphs(printable(reason), width, 'faint') : []),
      ];
    }
  }
}

function drawSaid(text: string, { width, isUnfolded }: DrawOptions): Line[] {
  const lines = paragraphs(printable(text).trim(), width - 2, 'accent');
  const hidden = isUnfolded ? 0 : lines.length - FOLDED_MESSAGE_LINES;
  const shown =
    hidden > 1 ? [...lines.slice(0, FOLDED_MESSAGE_LINES), [span(`▸ ${hidden} more lines`, 'faint')]] : lines;
  return hang(shown, [span('› ', 'accent')]);
}

function drawCall({ name, summary, diff }: EntryOf<'call'>, { width, isUnfolded, result }: DrawOptions): Line[] {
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
