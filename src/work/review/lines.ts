import { shorten } from '../../lib/text/clip.ts';
import { readCommitted } from '../../system/git/repository.ts';
import type { Checkout } from '../../system/git/run.ts';

export const MOST_COMMENTS = 200;
export const LONGEST_COMMENT = 10_000;
export const LONGEST_CODE = 300;

/** A line as a comment keeps it. */
export const asCode = (text: string) => shorten(text.trim(), LONGEST_CODE);

/** Undefined if that side of a diff has no such file. */
export async function linesOf(repo: Checkout, side: string | undefined, path: string): Promise<string[] | undefined> {
  const bytes = side ? await readCommitted(repo, side, path) : undefined;
  return bytes?.toString().replace(/\n$/, '').split('\n').map(asCode);
}
