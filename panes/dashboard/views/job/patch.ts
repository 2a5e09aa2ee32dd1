import type { Piece, Syntax } from '../../../../src/clients/shared/diff-colours.ts';
import { type Hunk, type PatchedFile, type PatchLine, readPatch } from '../../../../src/lib/patch/read.ts';
import { heading } from '../../text/layout.ts';
import { gap, type Line, type Style, span } from '../../text/line.ts';
import { hang, paragraphs, wrap } from '../../text/wrap.ts';

export type Row = { file: PatchedFile } & (
  | { kind: 'heading' }
  | { kind: 'note'; text: string }
  | { kind: 'line'; hunk: Hunk; index: number; line: PatchLine }
);
export type LineRow = Row & { kind: 'line' };

const LONGEST_LINE = 2000;
const GUTTER = 5;
const SYNTAX_STYLES: Record<Syntax, Style> = {
  keyword: 'review',
  string: 'warn',
  literal: 'code',
  comment: 'faint',
  name: 'busy',
};
const LINE_STYLES: Record<PatchLine['mark'], Style> = { '+': 'good', '-': 'bad', ' ': 'plain' };

/** A patch as rows, which are laid out only when they come into sight. */
export function readRows(patch: string): { files: PatchedFile[]; rows: Row[] } {
  const files = readPatch(patch);
  const rows = files.flatMap((file): Row[] => {
    const note = [file.note, file.isAbridged && 'too large to show here; muxcrew diff prints it'].filter(Boolean);
    return [
      { file, kind: 'heading' },
      ...(note.length > 0 ? [{ file, kind: 'note' as const, text: note.join(', ') }] : []),
      ...file.hunks.flatMap((hunk, at): Row[] => [
        ...(at > 0 ? [{ file, kind: 'note' as const, text: '⋯' }] : []),
        ...hunk.lines.map((line, index): Row => ({ file, kind: 'line', hunk, index, line })),
      ]),
    ];
  });
  return { files, rows };
}

export function drawCounts({ added, removed }: PatchedFile): Line {
  return added + removed > 0 ? [span(`+${added}`, 'good'), span(` -${removed}`, 'bad')] : [];
}

/** `pieces` are those of a line, once the colours have loaded. */
export function drawRow(row: Row, width: number, isCurrent: boolean, pieces?: Piece[]): Line[] {
  if (row.kind === 'heading')
    return [heading(width, [span(row.file.name, isCurrent ? 'selected' : 'strong')], drawCounts(row.file))];
  if (row.kind === 'note')
    return hang(paragraphs(row.text, width - GUTTER, 'faint'), [
      span('    ', isCurrent ? 'selected' : 'plain'),
      gap(1),
    ]);
  const { mark, text, number = '', lacksNewline } = row.line;
  const own = LINE_STYLES[mark];
  const gutter = [
    span(String(number).padStart(GUTTER - 1), isCurrent ? 'selected' : mark === ' ' ? 'faint' : own),
    span(` ${mark}`, own),
  ];
  const unseen = text.length - LONGEST_LINE;
  const shown = unseen > 0 || !pieces ? [{ text: text.slice(0, LONGEST_LINE) }] : pieces;
  const spans = shown.map((piece, at) =>
    span(at === shown.length - 1 ? piece.text.replace(/\r$/, '') : piece.text, styleOf(mark, piece)),
  );
  const lines = [
    ...wrap(spans, width - GUTTER - 2),
    ...(unseen > 0 ? [[span(`… ${unseen} more characters`, 'warn')]] : []),
    ...(lacksNewline ? [[span('No newline at end of file', 'faint')]] : []),
  ];
  return hang(lines, gutter);
}

/** Themes set no background, so a removed line is told by being red throughout. */
function styleOf(mark: PatchLine['mark'], { syntax, isChanged }: Piece): Style {
  if (isChanged) return mark === '+' ? 'added' : 'removed';
  return syntax && mark !== '-' ? SYNTAX_STYLES[syntax] : LINE_STYLES[mark];
}
