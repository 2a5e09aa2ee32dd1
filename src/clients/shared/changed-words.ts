import { diffArrays } from 'diff';
import type { Hunk, PatchLine } from '../../lib/patch/read.ts';

export type Range = [start: number, end: number];

/** Removed lines, and the added ones that take their place. */
export interface Replacement {
  removed: PatchLine[];
  added: PatchLine[];
}

const WORD = /\n|[\p{L}\p{N}\p{M}_]+|[^\S\n]+|./gsu;
const MOST_LINES_TOGETHER = 20;
const LONGEST_COMPARED = 4000;
const MOST_EDITS = 120;
/** Of a line that has changed more than this, marks would be only noise. */
const MOST_MARKED = 0.7;

/** A hunk's lines in order: each unchanged one by itself, and each run of changed ones together. */
export function runsOf(lines: PatchLine[]): (PatchLine | Replacement)[] {
  const runs: (PatchLine | Replacement)[] = [];
  let open: Replacement | undefined;
  for (const line of lines) {
    if (line.mark === ' ') {
      open = undefined;
      runs.push(line);
      continue;
    }
    if (!open) {
      open = { removed: [], added: [] };
      runs.push(open);
    }
    open[line.mark === '+' ? 'added' : 'removed'].push(line);
  }
  return runs;
}

/** Gives the stretches of a line that differ from what it replaces. A line is compared when it is first asked for. */
export function changedWordsIn({ lines }: Hunk): (line: PatchLine) => Range[] {
  const partners = new Map<PatchLine, Replacement>();
  for (const run of runsOf(lines))
    for (const group of 'mark' in run ? [] : groupsOf(run))
      for (const line of [...group.removed, ...group.added]) partners.set(line, group);
  const known = new Map<PatchLine, Range[]>();
  return (line) => {
    const group = partners.get(line);
    if (group && !known.has(line)) for (const [one, ranges] of compare(group)) known.set(one, ranges);
    return known.get(line) ?? [];
  };
}

/** Line by line, unless a few lines have been split or joined. */
function groupsOf({ removed, added }: Replacement): Replacement[] {
  if (removed.length === 0 || added.length === 0) return [];
  if (removed.length !== added.length && removed.length + added.length <= MOST_LINES_TOGETHER)
    return [{ removed, added }];
  return removed.slice(0, added.length).map((line, at) => ({ removed: [line], added: added.slice(at, at + 1) }));
}

function compare({ removed, added }: Replacement): [PatchLine, Range[]][] {
  const [before = '', after = ''] = [removed, added].map((side) => side.map(({ text }) => text).join('\n'));
  const parts =
    before.length + after.length > LONGEST_COMPARED
      ? undefined
      : diffArrays<string>(before.match(WORD) ?? [], after.match(WORD) ?? [], { maxEditLength: MOST_EDITS });
  function side(lines: PatchLine[], own: 'added' | 'removed', other: 'added' | 'removed'): [PatchLine, Range[]][] {
    const ranges: Range[][] = lines.map(() => []);
    let [row, column] = [0, 0];
    for (const part of parts?.filter((one) => !one[other]) ?? [])
      for (const word of part.value) {
        if (part[own] && word !== '\n') addRange(ranges[row] ?? [], [column, column + word.length], lines[row]?.text);
        [row, column] = word === '\n' ? [row + 1, 0] : [row, column + word.length];
      }
    return lines.map((line, at) => {
      // Where lines are split or joined, the spaces change as a matter of course.
      const kept = (ranges[at] ?? []).filter(
        (range) => removed.length === added.length || line.text.slice(...range).trim(),
      );
      return [line, isMostlyMarked(line, kept) ? [] : kept];
    });
  }
  return [...side(removed, 'removed', 'added'), ...side(added, 'added', 'removed')];
}

/** Words with only spaces between them are one stretch. */
function addRange(ranges: Range[], range: Range, text = ''): void {
  const last = ranges.at(-1);
  if (last && !text.slice(last[1], range[0]).trim()) last[1] = range[1];
  else ranges.push(range);
}

function isMostlyMarked({ text }: PatchLine, ranges: Range[]): boolean {
  const marked = ranges.reduce((sum, range) => sum + text.slice(...range).trim().length, 0);
  return marked > text.trim().length * MOST_MARKED;
}
