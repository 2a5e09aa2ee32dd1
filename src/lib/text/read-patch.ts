import { parsePatch, type StructuredPatch } from 'diff';
import { sectionsOf } from './patch.ts';

export interface PatchLine {
  /** The backslash is for git's remark that the line before it has no newline. */
  mark: '+' | '-' | ' ' | '\\';
  text: string;
  /** In the new file. A removed line has none. */
  number?: number;
  oldNumber?: number;
}

export interface Hunk {
  /** As the patch has it, from its `@@` line on. */
  text: string;
  header: string;
  lines: PatchLine[];
}

export interface PatchedFile {
  name: string;
  oldName: string;
  /** Its part of the patch, up to the first hunk. */
  header: string;
  /** What happens to it beside its lines, such as `deleted`. */
  note: string;
  /** It is added, deleted or a submodule, so its one hunk is all of its change. */
  isWhole: boolean;
  /** Its hunks were left out of the patch for their size. */
  isAbridged: boolean;
  added: number;
  removed: number;
  hunks: Hunk[];
}

const NEW_FILES: Record<string, string> = { 100755: 'new, executable', 120000: 'new link', 160000: 'new submodule' };

/** The files of a patch that git has made. */
export const readPatch = (patch: string): PatchedFile[] => sectionsOf(patch).map(readSection);

export function readSection(section: string): PatchedFile {
  const [header = '', ...texts] = section.split(/(?<=\n)(?=@@ )/);
  const [parsed = {} as StructuredPatch] = parsePatch(header);
  const { isCreate, isDelete, isRename, isBinary, oldMode, newMode = '' } = parsed;
  const [before = '', after = ''] = [parsed.oldFileName, parsed.newFileName].map((name) =>
    name?.replace(/^[ab]\//, ''),
  );
  const hunks = texts.map(readHunk);
  const count = (wanted: string) =>
    hunks.reduce((sum, { lines }) => sum + lines.filter(({ mark }) => mark === wanted).length, 0);
  const notes = [
    isCreate && (NEW_FILES[newMode] ?? 'new file'),
    isDelete && 'deleted',
    isRename && `renamed from ${before}`,
    isBinary && 'binary',
    oldMode && newMode && oldMode !== newMode && `mode ${oldMode} → ${newMode}`,
  ];
  return {
    name: isDelete ? before : after,
    oldName: isCreate ? after : before,
    header,
    note: notes.filter(Boolean).join(', '),
    isWhole: Boolean(isCreate || isDelete) || /\nindex \S+ 160000\n/.test(header),
    isAbridged: hunks.length === 0 && header.includes('\n+++ '),
    added: count('+'),
    removed: count('-'),
    hunks,
  };
}

function readHunk(text: string): Hunk {
  const [header = '', ...rest] = text.replace(/\n$/, '').split('\n');
  let [oldNumber = 0, number = 0] = (/^@@ -(\d+)\S* \+(\d+)/.exec(header) ?? []).slice(1).map(Number);
  const lines = rest.map((line): PatchLine => {
    // With diff.suppressBlankEmpty, an empty line has no mark.
    const mark = (line[0] ?? ' ') as PatchLine['mark'];
    return {
      mark,
      text: line.slice(1),
      number: mark === ' ' || mark === '+' ? number++ : undefined,
      oldNumber: mark === ' ' || mark === '-' ? oldNumber++ : undefined,
    };
  });
  return { text, header, lines };
}
