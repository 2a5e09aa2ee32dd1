import { parsePatch, type StructuredPatch } from 'diff';
import { sectionsOf } from './sections.ts';

export interface PatchLine {
  mark: '+' | '-' | ' ';
  text: string;
  /** In the new file. A removed line has none. */
  number?: number;
  oldNumber?: number;
  /** It ends its file, with no newline. */
  lacksNewline: boolean;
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
  /** It ends up as a plain file, whose lines an editor could show. */
  isText: boolean;
  /** Its hunks were left out of the patch for their size. */
  isAbridged: boolean;
  added: number;
  removed: number;
  hunks: Hunk[];
}

const NEW_FILES: Record<string, string> = { 100755: 'new, executable', 120000: 'new link', 160000: 'new submodule' };

/** The files of a patch that git has made. */
export const readPatch = (patch: string): PatchedFile[] => sectionsOf(patch).map(readSection);

function readSection(section: string): PatchedFile {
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
    isText: !isDelete && !isBinary && !/\n(index \S+|new file mode) 1[26]0000\n/.test(header),
    isAbridged: hunks.length === 0 && header.includes('\n+++ '),
    added: count('+'),
    removed: count('-'),
    hunks,
  };
}

function readHunk(text: string): Hunk {
  const [header = '', ...rest] = text.replace(/\n$/, '').split('\n');
  let [oldNumber = 0, number = 0] = (/^@@ -(\d+)\S* \+(\d+)/.exec(header) ?? []).slice(1).map(Number);
  const lines = rest.flatMap((line, at): PatchLine | [] => {
    if (line.startsWith('\\')) return [];
    // With diff.suppressBlankEmpty, an empty line has no mark.
    const mark = (line[0] ?? ' ') as PatchLine['mark'];
    return {
      mark,
      text: line.slice(1),
      number: mark === '-' ? undefined : number++,
      oldNumber: mark === '+' ? undefined : oldNumber++,
      lacksNewline: rest[at + 1]?.[0] === '\\',
    };
  });
  return { text, header, lines };
}
