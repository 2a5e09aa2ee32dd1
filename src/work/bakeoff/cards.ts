import { type Card, card, type Option } from '../../core/decisions/card.ts';
import type { Section } from '../../core/decisions/sections.ts';
import { shortenByWords } from '../../lib/text/clip.ts';
import type { Winner } from '../board/pick.ts';
import type { Task } from '../jobs/types.ts';
import type { Contender } from './compare.ts';
import { describeContender } from './describe.ts';

const LONGEST_SUMMARY = 600;

/** Begins the id of an option that lets a contender land beside the winner. */
export const ALSO = 'also:';

export function pickCard(contenders: Contender[], all: Task[], ready: Contender[]): Card {
  return card({
    kind: 'pick',
    title: 'Which one becomes the job? The others are discarded.',
    sections: comparison(contenders, all),
    options: ready.map(({ id, name }) => ({
      id,
      label: `Pick ${name}`,
      question: `Pick ${name}, and discard the others?`,
    })),
  });
}

/** For those that are back, or still there, when it is too late to pick. */
export function latePickCard(
  contenders: Contender[],
  all: Task[],
  ready: Contender[],
  winner: Winner,
  rivals: number,
): Card {
  const keep: Option = {
    id: winner.job.id,
    label: `Keep ${winner.name}, and discard the ${rivals === 1 ? 'other' : 'others'}`,
    question: `Discard all but ${winner.name}?`,
  };
  const both = ready.map(({ id, name }) => ({
    id: `${ALSO}${id}`,
    label: `Let ${name} land as well`,
    description: 'It leaves the bake-off, and still needs your merge',
  }));
  return card({
    kind: 'pick',
    title: `Of this bake-off, ${winner.name} ${winner.how} already. What becomes of the rest?`,
    sections: [{ kind: 'note', text: `To put another in its place, ${winner.advice}` }, ...comparison(contenders, all)],
    options: [keep, ...both],
  });
}

/** The figures stand together, to be compared, and ahead of anything that an agent has written. */
function comparison(contenders: Contender[], all: Task[]): Section[] {
  const words = contenders.flatMap(({ id, name }): Section[] => {
    const { summary, isDiscarded } = all.find((one) => one.id === id) ?? {};
    const text = shortenByWords(summary?.trim() ?? '', LONGEST_SUMMARY);
    return text && !isDiscarded ? [{ kind: 'summary', heading: `${name} says`, text }] : [];
  });
  return [
    ...contenders.map(
      (one): Section => ({ kind: 'note', text: `${describeContender(one)}. See: muxcrew diff ${one.id}` }),
    ),
    ...words,
  ];
}
