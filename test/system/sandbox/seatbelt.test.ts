import { expect, test } from 'vitest';
import { seatbeltProfile } from '../../../src/system/sandbox/seatbelt.ts';

// Seatbelt itself runs only on macOS. This holds the profile to what it is meant to say.
const places = [
  { path: '/Users/me/.muxcrew', access: 'none' },
  { path: '/Users/me/.muxcrew/worktrees/it\'s "a"', access: 'write' },
  { path: '/Users/me/.muxcrew/worktrees/it\'s "a"/.git', access: 'read' },
];
const ROOT = '(subpath "/Users/me/.muxcrew/worktrees/it\'s \\"a\\"")';

/** The last rule that names a path counts. */
const lastRuleOn = (profile, operation, filter) =>
  profile
    .split(/\n(?=\()/)
    .findLast((rule) => rule.split(/\s/).includes(operation) && rule.includes(filter))
    ?.slice(1, 6)
    .trim();

test('the profile hides the home, opens the worktree but for its link to git, and closes the ports of services', () => {
  const profile = seatbeltProfile(places, [5432]);
  expect(profile).toMatch(/^\(version 1\)\n\(deny default/);
  expect([
    lastRuleOn(profile, 'file-read*', '(subpath "/Users/me/.muxcrew")'),
    lastRuleOn(profile, 'file-read*', ROOT),
    lastRuleOn(profile, 'file-write*', ROOT),
    lastRuleOn(profile, 'file-write*', ROOT.replace(/"\)$/, '/.git")')),
    lastRuleOn(profile, 'network-outbound', '"localhost:5432"'),
    lastRuleOn(profile, 'network-outbound', '"*:*"'),
  ]).toEqual(['deny', 'allow', 'allow', 'deny', 'deny', undefined]);
});
