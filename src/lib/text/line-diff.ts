import { structuredPatch } from 'diff';

const MOST_EDITS = 2000;

/** The changed lines with a little context. It always holds all that is added, because people approve it. */
export function diffOf(before: string, after: string): string {
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MOST_EDITS });
  if (!patch) return [before.replace(/^/gm, '-'), after.replace(/^/gm, '+')].join('\n');
  return patch.hunks.map(({ lines }) => lines.filter((line) => !line.startsWith('\\')).join('\n')).join('\n@@\n');
}
