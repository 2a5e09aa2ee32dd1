import type { Hunk, PatchedFile, PatchLine } from '../../lib/patch/read.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Output } from './client.ts';

export type LineComment = Output<'review.list'>[number];
/** A line of a diff, with the text that it had. */
export type Place = Pick<LineComment, 'path' | 'line' | 'isOld' | 'code'>;

/** As the daemon keeps a comment's line. */
const LONGEST_CODE = 300;

export function placeOf(file: PatchedFile, { number, oldNumber = 0, text }: PatchLine): Place {
  const code = shorten(text.trim(), LONGEST_CODE);
  return number === undefined
    ? { path: file.oldName, line: oldNumber, isOld: true, code }
    : { path: file.name, line: number, isOld: false, code };
}

export const describePlace = ({ path, line, isOld }: Place) => `${path}:${line}${isOld ? ' (before the change)' : ''}`;

export const isOnFile = ({ path, isOld }: Place, file: PatchedFile) => path === (isOld ? file.oldName : file.name);

/**
 * Puts each comment at its line. That is known by its text, since an edit above it changes its number. A comment whose
 * line is not in these files is `elsewhere`.
 */
export function placeComments<Comment extends Place>(files: PatchedFile[], comments: Comment[]) {
  const byLine = new Map<PatchLine, Comment[]>();
  const elsewhere: Comment[] = [];
  for (const comment of comments) {
    const numberOf = (line: PatchLine) => (comment.isOld ? line.oldNumber : line.number);
    const alike = files
      .flatMap((file) => (isOnFile(comment, file) ? file.hunks : []))
      .flatMap(({ lines }) =>
        lines.filter((line) => numberOf(line) && shorten(line.text.trim(), LONGEST_CODE) === comment.code),
      );
    const line = alike.find((one) => numberOf(one) === comment.line) ?? (alike.length === 1 ? alike[0] : undefined);
    if (line) byLine.set(line, [...(byLine.get(line) ?? []), comment]);
    else elsewhere.push(comment);
  }
  return { byLine, elsewhere };
}

/** Where an editor should open for a line of a hunk. For a removed line, that is where it was. */
export function lineInNewFile({ lines }: Hunk, index: number): number {
  const numbered = ({ number }: PatchLine) => number !== undefined;
  return (lines.slice(index).find(numbered) ?? lines.findLast(numbered))?.number ?? 1;
}
