// What the page, the dashboard and the bots call the values that the API names by a key.

const WORDS: Record<string, string> = {
  // A job's states.
  running: 'Working',
  review: 'In review',
  // Kinds of decision.
  after: 'Blocked',
  base: 'Failing base',
  checks: 'GitHub checks',
  confirm: 'Plugin',
  model: 'Model',
  pick: 'Bake-off',
  reply: 'Needs a reply',
  schema: 'App change',
  step: 'Workflow step',
  test: 'Bot test',
  // What a run is for.
  work: 'Agent',
  setup: 'Set-up',
  'base-check': 'Check of the base',
  takeover: 'Taken over',
  // Settings.
  true: 'Yes',
  false: 'No',
  'auto-edit': 'Auto-edit',
  'full-auto': 'Full-auto',
  'bake-off': 'Bake-off',
  total: 'All time',
};

/** A key that is not listed is spelled out, so that a new one never shows as code. */
export function wordFor(key: string): string {
  if (Object.hasOwn(WORDS, key)) return WORDS[key] as string;
  return capitalized(key.replace(/[-_.]+/g, ' '));
}

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
