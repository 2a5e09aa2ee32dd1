import { type Hunk, readPatch } from '../../../lib/patch/read.ts';
import type { Palette } from '../../../lib/text/palette.ts';
import { visible } from '../../../lib/text/visible.ts';
import { type Piece, piecesOf, type Syntax } from '../../shared/diff-colours.ts';

/** What is left after this long gets only red and green. */
const MOST_MS = 1000;
const COLOURS: Record<Syntax, keyof Palette> = {
  keyword: 'magenta',
  string: 'yellow',
  literal: 'cyan',
  comment: 'dim',
  name: 'blue',
};

/** A patch for a terminal. Its background is unknown, so a removed line is told by being red throughout. */
export function colourPatch(patch: string, paint: Palette): string {
  const deadline = performance.now() + MOST_MS;

  function drawPiece(mark: string, { text, syntax, isChanged }: Piece): string {
    const own = mark === '+' ? paint.green : mark === '-' ? paint.red : String;
    if (isChanged) return paint.inverse(own(visible(text)));
    return (syntax && mark !== '-' ? paint[COLOURS[syntax]] : own)(visible(text));
  }
  function drawHunk(path: string, hunk: Hunk): string[] {
    const lines = hunk.lines.map(({ mark, text, lacksNewline }, index) => {
      const pieces = performance.now() < deadline ? piecesOf(path, hunk, index) : [{ text }];
      const drawn = [{ text: mark }, ...pieces].map((piece) => drawPiece(mark, piece)).join('');
      return lacksNewline ? `${drawn}\n${paint.dim('\\ No newline at end of file')}` : drawn;
    });
    return [paint.cyan(visible(hunk.header)), ...lines];
  }
  return readPatch(patch)
    .flatMap(({ name, header, hunks }) => [
      paint.bold(visible(header.replace(/\n$/, ''))),
      ...hunks.flatMap((hunk) => drawHunk(name, hunk)),
    ])
    .join('\n');
}
