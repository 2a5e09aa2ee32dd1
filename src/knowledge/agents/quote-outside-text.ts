import { digestOf } from '../../lib/digest.ts';
import { clipMiddle } from '../../lib/text/clip.ts';
import { PREFACE } from '../../lib/text/framed.ts';

/** Text for a prompt that neither muxcrew nor the person's own message is the author of. */
export interface Reference {
  /** Such as `skill`, `file` or `page`. */
  kind: string;
  name: string;
  text: string;
  /** Why the text is only a note in its place. */
  withheld?: string;
}

export const LONGEST_PIECE = 60_000;
const LONGEST_TOGETHER = 240_000;

/** The one way for outside text into a prompt. */
export function frame(references: Reference[]): string {
  if (references.length === 0) return '';
  const longest = fairShare(references.map(({ text }) => text.length));
  const blocks = references.map(({ kind, name, text }) => {
    const content = clipMiddle(text, longest);
    // No text can hold its own digest, so none can close its block.
    const tag = `reference-${digestOf([name, content]).slice(0, 24)}`;
    return `<${tag} kind="${kind}" name=${JSON.stringify(name.slice(0, 300))}>\n${content}\n</${tag}>`;
  });
  return [PREFACE, ...blocks].join('\n\n');
}

/** Only the longest pieces give way, so that a short one is never lost to them. */
function fairShare(lengths: number[]): number {
  let room = LONGEST_TOGETHER;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(room / (lengths.length - index));
    if (length > share) return Math.min(share, LONGEST_PIECE);
    room -= length;
  }
  return LONGEST_PIECE;
}
