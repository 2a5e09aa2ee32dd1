import { basename } from 'node:path';
import { cost } from '../../../../src/text/quantities.ts';
import { ageOf, drawMark, drawState } from '../../parts/states.ts';
import { clip, join, type Line, type Span, span, spread } from '../../text/line.ts';
import { hang, wrap } from '../../text/wrap.ts';
import type { Card } from '../../ui.ts';

/** Below this, a card is only its title. */
const FULL_FROM = 26;

export function drawCard(card: Card, width: number, showsProject: boolean): Line[] {
  const { state, reason, diffSize, checkPassed, priority } = card;
  if (width < FULL_FROM) return hang(twoLines(span(card.title), width - 2), [drawMark(state), span(' ')]);

  const standing = join([
    drawState(state),
    span(ageOf(card.createdAt), 'faint'),
    state !== 'backlog' && span(cost(card.spend)),
  ]);
  const agent = join([
    priority !== 'normal' && span(priority, 'accent'),
    showsProject && span(basename(card.project), 'code'),
    span(card.engine, 'faint'),
    span(card.model ?? card.tier ?? 'default model', 'faint'),
  ]);
  const result = join([
    diffSize && [
      span(`${diffSize.files} ${diffSize.files === 1 ? 'file' : 'files'} `, 'faint'),
      span(`+${diffSize.added} `, 'good'),
      span(`-${diffSize.removed}`, 'bad'),
    ],
    checkPassed !== null && (checkPassed ? span('check ✓', 'good') : span('check ✗', 'bad')),
    card.inPlace && span('edits in place', 'warn'),
  ]);
  const why = reason?.slice(0, 4 * width).replace(/\s+/g, ' ');
  return [
    ...twoLines(span(card.title, 'strong'), width),
    spread(standing, width >= 40 ? [span(card.id, 'faint')] : [], width),
    clip(agent, width),
    ...(result.length > 0 ? [clip(result, width)] : []),
    ...(why
      ? twoLines(
          span(why, state === 'failed' ? 'bad' : state === 'done' || state === 'cancelled' ? 'faint' : 'warn'),
          width,
        )
      : []),
  ];
}

function twoLines(text: Span, width: number): Line[] {
  const [first = [], ...rest] = wrap([text], width);
  return rest.length > 0 ? [first, clip(join(rest, span(' ')), width)] : [first];
}
