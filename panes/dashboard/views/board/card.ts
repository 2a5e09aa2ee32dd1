import { basename } from 'node:path';
import { describePlace } from '../../../../src/clients/shared/hosts.ts';
import { describeConflicts } from '../../../../src/clients/shared/job-extras.ts';
import { firstLine } from '../../../../src/lib/text/clip.ts';
import { cost } from '../../../../src/lib/text/quantities.ts';
import { nameOfKind } from '../../decisions/names.ts';
import { ageOf, drawMark, drawState } from '../../parts/states.ts';
import { clip, join, type Line, type Span, type Style, span, spread } from '../../text/line.ts';
import { flow, hang, wrap } from '../../text/wrap.ts';
import type { Card } from '../../ui.ts';

/** Below this, a card is only its title. */
const FULL_FROM = 20;
const ID_FROM = 40;
const REASON_STYLES: Partial<Record<Card['state'], Style>> = { failed: 'bad', done: 'faint', cancelled: 'faint' };

export function drawCard(card: Card, width: number, showsProject: boolean): Line[] {
  const { state, reason, diffSize, checkPassed, priority } = card;
  if (width < FULL_FROM) return hang(twoLines(span(card.title), width - 2), [drawMark(state), span(' ')]);

  const status = facts(width >= ID_FROM ? width - card.id.length - 1 : width, [
    drawState(state),
    span(ageOf(card.createdAt), 'faint'),
    state !== 'backlog' && span(cost(card.spend)),
  ]);
  const place = describePlace(card.host);
  const agent = facts(width, [
    priority !== 'normal' && span(priority, 'accent'),
    showsProject && span(basename(card.project), 'code'),
    place !== undefined && span(place, 'code'),
    card.agent !== null && span(`@${card.agent}`, 'review'),
    card.crew === null ? span(card.engine, 'faint') : span(card.crew, 'review'),
    card.crew === null && span(card.model ?? card.tier ?? 'default model', 'faint'),
  ]);
  const result = facts(width, [
    diffSize && [
      span(`${diffSize.files} ${diffSize.files === 1 ? 'file' : 'files'} `, 'faint'),
      span(`+${diffSize.added} `, 'good'),
      span(`-${diffSize.removed}`, 'bad'),
    ],
    checkPassed !== null && (checkPassed ? span('check ✓', 'good') : span('check ✗', 'bad')),
    card.inPlace && span('edits in place', 'warn'),
  ]);
  const start = reason?.slice(0, 4 * width).trim() ?? '';
  const why = state === 'waiting' ? withKindInWords(start, card) : firstLine(start);
  const untold = card.conflicts.filter(({ jobId }) => jobId !== null || !/\bconflicts? with\b/.test(why));
  return [
    ...twoLines(span(card.title, 'strong'), width),
    ...status.map((line, index) =>
      spread(line, width >= ID_FROM && index === 0 ? [span(card.id, 'faint')] : [], width),
    ),
    ...agent,
    ...result,
    ...describeConflicts(untold)
      .slice(0, 2)
      .flatMap((line) => twoLines(span(`conflicts ${line}`, 'bad'), width)),
    ...(untold.length > 2 ? [[span(`and with ${untold.length - 2} more`, 'bad')]] : []),
    ...(why ? twoLines(span(why, REASON_STYLES[state] ?? 'warn'), width) : []),
  ];
}

/** The reason of a job that asks starts with the decision's kind. */
function withKindInWords(reason: string, { status }: Card): string {
  return status?.kind === 'asking'
    ? reason.replace(/^\w+(?=: )/, (kind) =>
        nameOfKind({ kind }).replace(/^[A-Z](?![a-z]+[A-Z])/, (first) => first.toLowerCase()),
      )
    : reason;
}

function facts(width: number, parts: (Line | Span | false | null)[]): Line[] {
  return flow(
    parts.flatMap((part) => (part ? [[part].flat()] : [])),
    width,
    span(' · ', 'faint'),
  );
}

function twoLines(text: Span, width: number): Line[] {
  const [first = [], ...rest] = wrap([text], width);
  return rest.length > 0 ? [first, clip(join(rest, span(' ')), width)] : [first];
}
