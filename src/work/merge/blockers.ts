// What stands in the way of a merge goes first on its card, and the option that removes it goes first too.
import { type Card, card, type Option } from '../../core/decisions/card.ts';
import { type Section, sectionsOfCard } from '../../core/decisions/sections.ts';
import { baseOf, describePartialLanding, PARTLY_LANDED } from '../jobs/parts.ts';
import { describeStatus, type Status } from '../jobs/status.ts';
import type { Task } from '../jobs/types.ts';

const RESOLVE: Option = {
  id: 'resolve',
  label: 'Resolve it',
  description: 'The base is merged into its worktree, and its agent goes on from there',
  key: 'f',
  isHarmless: true,
};
const TAKES_THEIRS = 'Their commits are brought into its worktree, and its agent goes on from there';
const WAIVE: Option = { id: 'waive', label: 'Merge with the check failing', key: 'w' };
const RESOLVABLE: Status['kind'][] = ['red-when-merged', 'conflict', 'new-conflict', 'pull-conflict'];
const OVERTAKEN_PASSES: Partial<Record<Status['kind'], string>> = {
  'red-base': 'Check passed on an earlier base:',
  'red-when-merged': 'Check passes alone, fails when merged:',
};

export function conflictStatus(job: Task, files: string[]): Status {
  return { kind: 'conflict', id: job.id, base: baseOf(job), files: files.join(', ') };
}

/** The same question, with this blocker in place of any earlier one. */
export function withBlocker(asked: Card, blocker: Status | undefined): Card {
  const options = asked.options.filter(({ id }) => id !== RESOLVE.id && id !== WAIVE.id);
  const facts = sectionsOfCard(asked).filter((one) => !('isBlocker' in one));
  if (!blocker) return card({ ...asked, options, sections: facts });

  const { kind } = blocker;
  // The card has an option in place of the advice.
  const cause = describeStatus(blocker, { withAdvice: false }).trimEnd();
  const overtaken = OVERTAKEN_PASSES[kind];
  const current = (one: Section): Section =>
    overtaken && one.kind === 'check' && one.state === 'passed'
      ? { ...one, state: 'failed', text: one.text.replace('Check passed:', overtaken) }
      : one;
  return card({
    ...asked,
    options: [
      ...(RESOLVABLE.includes(kind)
        ? [kind === 'pull-conflict' ? { ...RESOLVE, description: TAKES_THEIRS } : RESOLVE]
        : []),
      ...options,
      ...(kind === 'red-base' ? [WAIVE] : []),
    ],
    sections: [
      { kind: 'warning', isBlocker: true, text: `It cannot land as things are: ${cause}` },
      ...facts.map(current),
    ],
  });
}

export function withPartialLanding(asked: Card, job: Task): Card {
  const text = describePartialLanding(job);
  if (!text) return asked;
  const others = sectionsOfCard(asked).filter((one) => one.kind !== 'warning' || !one.text.startsWith(PARTLY_LANDED));
  return card({ ...asked, sections: [{ kind: 'warning', text: `${text} Approving lands the rest.` }, ...others] });
}
