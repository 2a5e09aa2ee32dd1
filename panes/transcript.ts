import type { Card } from '../src/core/decisions/card.ts';
import type { JournalEvent } from '../src/core/runs/protocol.ts';
import { indent, shorten, wrap } from '../src/lib/text/clip.ts';
import type { Palette } from '../src/lib/text/palette.ts';
import { printable } from '../src/lib/text/printable.ts';
import { duration } from '../src/lib/text/quantities.ts';
import { oneLine, visible } from '../src/lib/text/visible.ts';

const SHOWN_MESSAGE_LINES = 20;
const SHOWN_DIFF_LINES = 40;
const SHOWN_OUTPUT_LINES = 8;
const SHOWN_LINE_LENGTH = 300;
const PROSE = ['plan', 'merge', 'question'];

/** An event as a person reads it, or undefined for bookkeeping. All outside text is made safe for a terminal here. */
export function renderEvent(event: JournalEvent, paint: Palette, isWhole = false): string | undefined {
  let text: string | undefined;
  try {
    text = render(event, paint, isWhole ? (whole) => printable(whole).trimEnd() : excerptOf);
  } catch {
    // An engine can emit anything, and one odd event must not hide the rest of a transcript.
    text = paint.dim(`· A malformed ${oneLine(String(event.type))} event.`);
  }
  return text !== undefined && 'parentId' in event && event.parentId ? indent(text, paint.dim('  │ ')) : text;
}

function render(event: JournalEvent, paint: Palette, excerpt: typeof excerptOf): string | undefined {
  switch (event.type) {
    case 'message':
      return event.role === 'user'
        ? `\n${paint.cyan(indent(excerpt(event.text, SHOWN_MESSAGE_LINES, 2000), '› '))}`
        : `\n${emphasise(wrap(printable(event.text).trim()), paint)}`;
    case 'thinking':
      return `\n${paint.dim(excerpt(event.text, 3))}`;
    case 'tool.called': {
      const call = `\n${paint.blue('●')} ${paint.bold(oneLine(event.name))} ${oneLine(shorten(event.summary, SHOWN_LINE_LENGTH))}`;
      return event.diff ? `${call}\n${indent(colourDiff(excerpt(event.diff, SHOWN_DIFF_LINES), paint), '  ')}` : call;
    }
    case 'tool.finished': {
      const output = excerpt(event.output, SHOWN_OUTPUT_LINES);
      return output ? indent((event.status === 'ok' ? paint.dim : paint.red)(output), '  ') : undefined;
    }
    case 'request.opened':
      return `\n${renderCard(event.card, paint)}`;
    case 'request.answered':
      return paint.green(`  → ${oneLine(event.summary)}`);
    case 'request.withdrawn':
      return paint.dim(`  → No answer is needed any more: ${oneLine(event.reason)}`);
    case 'shell.started':
      return `\n${paint.magenta('▶')} ${paint.bold(event.name)} ${oneLine(event.command)}`;
    case 'shell.output':
      return indent(printable(event.text).replace(/\n$/, ''), '  ');
    case 'shell.ended':
      return event.passed ? paint.green(`✓ ${event.summary}`) : paint.red(`✗ ${event.summary}`);
    case 'compacted':
      return paint.dim('· The conversation was compacted to make room.');
    case 'runner.stalled':
      return event.silentMs === null
        ? undefined
        : paint.yellow(`· The agent has been silent for ${duration(event.silentMs)}.`);
    case 'notice':
      return (event.level === 'warning' ? paint.yellow : paint.dim)(wrap(`· ${printable(event.text)}`));
    case 'turn.ended':
      if (event.result.outcome === 'failed') return `\n${paint.red(`✗ ${printable(event.result.message)}`)}`;
      return event.result.outcome === 'interrupted' ? paint.yellow('\n· Interrupted.') : undefined;
    default:
      return undefined;
  }
}

/** A decision with its whole body, since that is what the person approves. */
export function renderCard(card: Card & { warnings?: string[] }, paint: Palette): string {
  const isKeyed = card.options.every((option) => option.key);
  const choices = card.options.map(({ label, description }, index) => {
    const detail = description ? paint.dim(` · ${oneLine(description)}`) : '';
    return `${paint.bold(`${index + 1}.`)} ${oneLine(label)}${detail}`;
  });
  const body = card.body && (/^@@/.test(card.body) ? colourDiff(visible(card.body), paint) : visible(card.body));
  // Where a command or an edit breaks its lines is part of what is approved.
  const fit = (text: string) => (PROSE.includes(card.kind) ? wrap(text, process.stdout.columns - 2) : text);
  const lines = [
    ...fit(oneLine(card.title)).split('\n').map(paint.bold),
    ...(card.warnings ?? []).flatMap((text) => fit(oneLine(text)).split('\n').map(paint.red)),
    ...(body ? [fit(body.trimEnd())] : []),
    ...(isKeyed ? [] : choices),
  ];
  return indent(lines.join('\n'), paint.yellow('┃ '));
}

export function colourDiff(diff: string, paint: Palette): string {
  return diff.replace(/^[-+@d].*/gm, (line) => {
    if (/^(diff --git|--- |\+\+\+ )/.test(line)) return paint.bold(line);
    if (line.startsWith('@@')) return paint.cyan(line);
    if (line.startsWith('d')) return line;
    return line.startsWith('+') ? paint.green(line) : paint.red(line);
  });
}

function excerptOf(text: string, mostLines: number, longestLine = SHOWN_LINE_LENGTH): string {
  const lines = printable(text).trimEnd().split('\n');
  const shown = lines.slice(0, mostLines).map((line) => shorten(line, longestLine));
  return [...shown, ...(lines.length > mostLines ? [`… ${lines.length - mostLines} more`] : [])].join('\n');
}

/** Just enough Markdown for an agent's prose to be easy to scan. */
function emphasise(text: string, paint: Palette): string {
  return text
    .replace(/(?<!`)`[^`\n]+`(?!`)/g, (code) => paint.cyan(code))
    .replace(/\*\*([^*\n]+)\*\*/g, (_, strong) => paint.bold(strong))
    .replace(/^#{1,6} .*/gm, (heading) => paint.bold(heading));
}
