import { diffLines } from 'diff';
import { diff3Merge } from 'node-diff3';

export const UNSETTLED = /^<{7} yours$/m;

/** One text with the changes that two sides made to `base`. Undefined if they changed the same lines. */
export function withBothChanges(yours: string, base: string, theirs: string): string | undefined {
  const parts = diff3Merge(yours.split('\n'), base.split('\n'), theirs.split('\n'));
  return parts.every(({ ok }) => ok) ? parts.flatMap(({ ok = [] }) => ok).join('\n') : undefined;
}

/** Both versions in one text, marked as git marks a conflict wherever they differ. */
export function withBothVersions(yours: string, theirs: string): string {
  const sides = { yours: '', theirs: '' };
  let settled = '';
  const ended = (text: string) => text.replace(/\n?$/, '\n');
  for (const { value, added, removed } of [
    ...diffLines(ended(yours), ended(theirs)),
    { value: '', added: false, removed: false },
  ]) {
    if (added || removed) {
      sides[removed ? 'yours' : 'theirs'] += value;
      continue;
    }
    if (sides.yours || sides.theirs) settled += `<<<<<<< yours\n${sides.yours}=======\n${sides.theirs}>>>>>>> theirs\n`;
    Object.assign(sides, { yours: '', theirs: '' });
    settled += value;
  }
  return settled;
}
