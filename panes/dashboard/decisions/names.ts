import type { Decision } from '../ui.ts';

/** Short enough for a column of the inbox. */
const KINDS: Record<string, string> = {
  permission: 'Permission',
  question: 'Question',
  reply: 'Reply',
  plan: 'Plan',
  merge: 'Review',
  pick: 'Bake-off',
  failed: 'Failed',
  paused: 'Paused',
  stalled: 'Stalled',
  after: 'Blocked',
  base: 'Check',
  checks: 'CI',
  feedback: 'Feedback',
  routine: 'Routine',
  budget: 'Budget',
  price: 'Price',
  model: 'Limit',
  trust: 'Trust',
  step: 'Workflow',
  wiki: 'Wiki',
  schema: 'App data',
  confirm: 'Plugin',
  test: 'Bot test',
};

export const nameOfKind = ({ kind }: Pick<Decision, 'kind'>) => KINDS[kind] ?? 'Decision';

/** Its project and its job, as far as it has them. */
export const nameOfOwner = ({ projectName, jobTitle }: Decision) => [projectName, jobTitle].filter(Boolean).join(' · ');
