import { parsePatch, type StructuredPatch } from 'diff';
import { sectionsOf } from '../../../../src/lib/text/patch.ts';
import { styleOfDiffLine } from '../../text/diff.ts';
import { heading } from '../../text/layout.ts';
import { gap, type Line, type Style, span } from '../../text/line.ts';
import { hang, paragraphs } from '../../text/wrap.ts';

export interface PatchedFile {
  name: string;
  oldName: string;
  added: number;
  removed: number;
  /** Its place among the rows. */
  row: number;
}

export type Row = { file: PatchedFile } & (
  | { kind: 'heading' }
  | { kind: 'note'; text: string }
  | { kind: 'line'; text: string; number?: number; oldNumber: number }
);

const LONGEST_LINE = 2000;
const GUTTER = 5;

/** A patch as rows, which are laid out only when they come into sight. */
export function readPatch(patch: string): { files: PatchedFile[]; rows: Row[] } {
  const files: PatchedFile[] = [];
  const rows: Row[] = [];
  for (const section of sectionsOf(patch)) {
    const [parsed] = parsePatch(section);
    if (!parsed) continue;
    const file = {
      name: nameOf(parsed),
      oldName: nameOf({ ...parsed, isDelete: true }),
      added: 0,
      removed: 0,
      row: rows.length,
    };
    files.push(file);
    rows.push(
      { file, kind: 'heading' },
      ...notesOn(parsed, section).map((text) => ({ file, kind: 'note' as const, text })),
    );
    for (const [index, { oldStart, newStart, lines }] of parsed.hunks.entries()) {
      if (index > 0) rows.push({ file, kind: 'note', text: '⋯' });
      let [oldNumber, number] = [oldStart, newStart];
      for (const text of lines) {
        if (text.startsWith('+')) file.added++;
        if (text.startsWith('-')) file.removed++;
        rows.push({
          file,
          kind: 'line',
          text,
          number: /^[-\\]/.test(text) ? undefined : number++,
          oldNumber: /^[+\\]/.test(text) ? 0 : oldNumber++,
        });
      }
    }
  }
  return { files, rows };
}

export function drawCounts({ added, removed }: PatchedFile): Line {
  return added + removed > 0 ? [span(`+${added}`, 'good'), span(` -${removed}`, 'bad')] : [];
}

export function drawRow(row: Row, width: number): Line[] {
  if (row.kind === 'heading') return [heading(width, [span(row.file.name, 'strong')], drawCounts(row.file))];
  if (row.kind === 'note') return hang(paragraphs(row.text, width - GUTTER, 'faint'), [gap(GUTTER)]);
  const style: Style = row.text.startsWith('\\') ? 'faint' : styleOfDiffLine(row.text);
  const gutter = [
    span(`${String(row.number ?? '').padStart(GUTTER - 1)} `, 'faint'),
    span(row.text.charAt(0) || ' ', style),
  ];
  const room = width - GUTTER - 2;
  const unseen = row.text.length - LONGEST_LINE;
  const lines = paragraphs(row.text.slice(1, LONGEST_LINE).replace(/\r$/, ''), room, style);
  return hang(unseen > 0 ? [...lines, [span(`… ${unseen} more characters`, 'warn')]] : lines, gutter);
}

function nameOf({ oldFileName = '', newFileName = '', isDelete }: StructuredPatch): string {
  return (isDelete ? oldFileName : newFileName).replace(/^[ab]\//, '');
}

function notesOn(parsed: StructuredPatch, section: string): string[] {
  const { isCreate, isDelete, isRename, isBinary, oldMode, newMode, oldFileName = '', hunks } = parsed;
  const notes = [
    isCreate && 'new file',
    isDelete && 'deleted',
    isRename && `renamed from ${oldFileName.replace(/^a\//, '')}`,
    isBinary && 'binary',
    oldMode && newMode && oldMode !== newMode && `mode ${oldMode} → ${newMode}`,
    hunks.length === 0 && /^\+\+\+ /m.test(section) && 'too large to show here; muxcrew diff prints it',
  ].filter(Boolean);
  return notes.length > 0 ? [notes.join(', ')] : [];
}
