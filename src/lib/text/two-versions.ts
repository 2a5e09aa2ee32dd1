import { diffLines } from 'diff';

export const UNSETTLED = /^<{7} yours$/m;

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
    if (sides.yours || sides.theirs)
      settled += `<<<<<<< yours\n${sides.yours}=======\n${sides.theirs}>>>>>>> the live page\n`;
    Object.assign(sides, { yours: '', theirs: '' });
    settled += value;
  }
  return settled;
}
