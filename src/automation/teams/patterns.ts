import type { MemberSpec, Pattern, Step } from '../../work/jobs/crew.ts';

const BRIEF = "Your team's job:\n\n{{ brief }}";
const reportOf = ({ name }: MemberSpec) => `Report from ${name}:\n\n{{ steps.${name}.output }}`;
const partOf = ({ role }: MemberSpec) => (role ? `Do your part of it, as its ${role}.` : 'Do your part of it.');

/** Three of the patterns are only workflows. Their members come with the leader first. */
export const STEPS_OF: Partial<Record<Pattern, (leader: MemberSpec, others: MemberSpec[]) => Step[]>> = {
  pipeline: (leader, others) =>
    [leader, ...others].map((one, index, all) => {
      const earlier = all.slice(0, index);
      return {
        id: one.name,
        needs: earlier.slice(-1).map(({ name }) => name),
        cast: [one],
        prompt: [BRIEF, ...earlier.map(reportOf), partOf(one)].join('\n\n'),
      };
    }),

  debate: (leader, others) => [
    {
      id: 'attempts',
      needs: [],
      cast: others.length > 1 ? others : others.flatMap((one) => [one, { ...one, name: `${one.name}-2` }]),
      isIsolated: true,
      prompt: `${BRIEF}\n\nDo all of it, your own way. A judge will compare your attempt with others, so end by making its case.`,
    },
    {
      id: 'judge',
      needs: ['attempts'],
      cast: [leader],
      isReadOnly: true,
      prompt: `${BRIEF}\n\nJudge these attempts at it, and pick the best.\n\n{{ steps.attempts.outputs }}`,
    },
  ],

  swarm: (leader, others) => [
    {
      id: '_split',
      needs: [],
      cast: [leader],
      isReadOnly: true,
      prompt: `${BRIEF}\n\nSplit it among the other members, who will all work at once, so that no two change the same file.`,
    },
    ...others.map((one) => ({
      id: one.name,
      needs: ['_split'],
      cast: [one],
      prompt: `${BRIEF}\n\nThe leader has split it so:\n\n{{ steps._split.output }}\n\n${partOf(one)}`,
    })),
    {
      id: '_join',
      needs: others.map(({ name }) => name),
      cast: [leader],
      continues: '_split',
      prompt: [...others.map(reportOf), 'Make their parts fit together, and end with a summary of the whole.'].join(
        '\n\n',
      ),
    },
  ],
};
