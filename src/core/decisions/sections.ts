// The parts of a card. Each surface draws them in its own way, in the order given: the riskiest comes first.

export interface ListedFile {
  path: string;
  /** Null for a binary file. */
  added: number | null;
  removed: number | null;
  /** Why it needs a close look. */
  flag?: string;
}

export type Section =
  /** muxcrew's own sentences. */
  | { kind: 'warning' | 'note' | 'cost'; text: string }
  | { kind: 'check'; text: string; state: 'passed' | 'failed' | 'none' }
  /** `more` counts the files that are not listed. */
  | { kind: 'files'; text: string; files: ListedFile[]; more: number }
  /** An agent's words, in Markdown. */
  | { kind: 'summary'; heading?: string; text: string }
  /** To be shown exactly: a command, a commit message or a program's output. */
  | { kind: 'code'; heading?: string; text: string };

/** A card that has only a body is one section. */
export function sectionsOfCard({
  kind,
  body,
  sections,
}: {
  kind: string;
  body: string;
  sections?: Section[];
}): Section[] {
  return sections ?? (body ? [{ kind: kind === 'plan' ? 'summary' : 'code', text: body }] : []);
}
