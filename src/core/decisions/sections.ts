// The parts of a card. Each surface draws them in its own way, in the order given: the riskiest comes first.
import { indent } from '../../lib/text/clip.ts';
import { oneLine } from '../../lib/text/visible.ts';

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
  | { kind: 'warning' | 'note' | 'cost'; text: string; isBlocker?: boolean }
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

export const bodyOf = (sections: Section[]) =>
  sections
    .map(plainText)
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/^\n+|\n+$/g, '');

/** Other people's words are set apart and indented, so that they cannot pass for muxcrew's. */
export function plainText(section: Section): string {
  if (section.kind === 'summary' || section.kind === 'code')
    return `\n${section.heading ? `${section.heading}:\n` : ''}${indent(section.text, '  ').replace(/ +$/gm, '')}\n`;
  if (section.kind !== 'files') return section.text;
  const { text, files, more } = section;
  return [text, ...files.map(describeFile), ...(more > 0 ? [`  and ${more} more`] : [])].join('\n');
}

function describeFile({ path, added, removed, flag }: ListedFile): string {
  const size = added === null ? 'binary' : `+${added} -${removed}`;
  return `${flag ? '!' : ' '} ${oneLine(path)}  ${size}${flag ? `  ← look closely: ${flag}` : ''}`;
}
