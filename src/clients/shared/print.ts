import type { Card } from '../../core/decisions/card.ts';
import { plainText, type Section, sectionsOfCard } from '../../core/decisions/sections.ts';
import type { JournalEvent } from '../../core/runs/protocol.ts';
import type { StreamedEvent } from '../../daemon/events.ts';
import { indent, shorten, wrap } from '../../lib/text/clip.ts';
import type { Palette } from '../../lib/text/palette.ts';
import { printable } from '../../lib/text/printable.ts';
import { duration } from '../../lib/text/quantities.ts';
import { oneLine, visible } from '../../lib/text/visible.ts';
import type { JobState } from '../../work/jobs/states.ts';
import { drawEvent, type Entry } from './transcript.ts';

const SHOWN_MESSAGE_LINES = 20;
const SHOWN_DIFF_LINES = 40;
const SHOWN_OUTPUT_LINES = 8;
const SHOWN_LINE_LENGTH = 300;

/** An event as lines for a terminal, or undefined for bookkeeping. All outside text is made safe here. */
export function renderEvent(event: JournalEvent | StreamedEvent, paint: Palette, isWhole = false): string | undefined {
  return drawEvent(event, (entry) => {
    const text = render(entry, paint, isWhole ? (whole) => printable(whole).trimEnd() : excerptOf);
    return text !== undefined && entry.isNested ? indent(text, paint.dim('  │ ')) : text;
  });
}

function render(entry: Entry, paint: Palette, excerpt: typeof excerptOf): string | undefined {
  switch (entry.kind) {
    case 'said':
      return `\n${paint.cyan(indent(excerpt(entry.text, SHOWN_MESSAGE_LINES, 2000), '› '))}`;
    case 'reply':
      return `\n${emphasise(wrap(printable(entry.text).trim()), paint)}`;
    case 'thought':
      return `\n${paint.dim(excerpt(entry.text, 3))}`;
    case 'call': {
      const call = `\n${paint.blue('●')} ${paint.bold(oneLine(entry.name))} ${oneLine(shorten(entry.summary, SHOWN_LINE_LENGTH))}`;
      return entry.diff ? `${call}\n${indent(colourDiff(excerpt(entry.diff, SHOWN_DIFF_LINES), paint), '  ')}` : call;
    }
    case 'result': {
      const output = excerpt(entry.output, SHOWN_OUTPUT_LINES);
      return output ? indent((entry.status === 'ok' ? paint.dim : paint.red)(output), '  ') : undefined;
    }
    case 'request':
      return `\n${renderCard(entry.card, paint)}`;
    case 'command':
      return `\n${paint.magenta('▶')} ${paint.bold(entry.name)} ${oneLine(entry.command)}`;
    case 'output':
      return indent(printable(entry.text).replace(/\n$/, ''), '  ');
    case 'comment':
      return paint.magenta(printable(`\n# ${entry.text}`));
    case 'move': {
      const { at, state, reason } = entry;
      const time = paint.dim(`── ${new Date(at).toTimeString().slice(0, 8)}`);
      return `\n${time} ${statePainter(state, paint)(state)}${reason ? `: ${printable(reason)}` : ''}`;
    }
    case 'note': {
      const { mark, tone, text } = entry;
      const colour = { faint: paint.dim, good: paint.green, warn: paint.yellow, bad: paint.red }[tone];
      return colour(mark === '→' ? `  → ${oneLine(text)}` : wrap(`${mark} ${printable(text)}`));
    }
  }
}

/** A decision with its whole body, since that is what the person approves. */
export function renderCard(card: Card, paint: Palette): string {
  const isKeyed = card.options.some((option) => option.key);
  const choices = card.options.map(({ label, description }, index) => {
    const detail = description ? paint.dim(` · ${oneLine(description)}`) : '';
    return `${paint.bold(`${index + 1}.`)} ${oneLine(label)}${detail}`;
  });
  const fit = (text: string) => wrap(text, process.stdout.columns - 2);
  const lines = [
    ...fit(oneLine(card.title)).split('\n').map(paint.bold),
    ...sectionsOfCard(card).flatMap((section) => renderSection(section, card, paint).split('\n')),
    ...(isKeyed ? [] : choices),
  ];
  return indent(lines.join('\n'), paint.yellow('┃ '));
}

function renderSection(section: Section, { body }: Card, paint: Palette): string {
  // A section that is the whole card needs no setting apart.
  const text = visible(section.text === body ? body : plainText(section)).trimEnd();
  // Where a command or an edit breaks its lines is part of what is approved.
  if (section.kind === 'code') return /^@@/.test(text) ? colourDiff(text, paint) : text;
  const colour = {
    warning: paint.red,
    check: section.kind === 'check' && section.state === 'passed' ? paint.green : paint.yellow,
    cost: paint.dim,
  }[section.kind as string];
  return wrap(text, process.stdout.columns - 2).replace(/.+/g, (line) => colour?.(line) ?? line);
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

const STATE_COLOURS: Record<JobState, keyof Palette> = {
  backlog: 'dim',
  queued: 'dim',
  running: 'blue',
  waiting: 'yellow',
  checking: 'blue',
  review: 'magenta',
  merging: 'blue',
  done: 'green',
  failed: 'red',
  cancelled: 'dim',
};

export function statePainter(state: JobState, paint: Palette) {
  return paint[STATE_COLOURS[state]];
}

export const timeSince = (moment: string) => duration(Date.now() - Date.parse(moment));
