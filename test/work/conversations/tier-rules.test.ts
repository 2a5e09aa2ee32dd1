import { expect, test } from 'vitest';
import { pickTiers } from '../../../src/engines/tiers.ts';
import { decideTier } from '../../../src/work/conversations/tier-rules.ts';

const text = (length) => 'x'.repeat(length);
const PAGES = ' https://a.example/1 https://a.example/2';

test.each([
  [{ failedTier: 'complex' }, 'complex', 'a retry'],
  [{ failedTier: 'easy', isPlanning: true }, 'complex', 'a retry'],
  [{ isPlanning: true, planTier: 'medium' }, 'complex', 'a planning pass'],
  [{ planTier: 'complex', brief: text(3000), attachments: 3 }, 'medium', 'an approved plan'],
  [{ planTier: 'easy' }, 'easy', 'an approved plan'],
  [{ brief: text(2000), attachments: 2 }, 'complex', 'a long brief'],
  [{ brief: text(2000) + PAGES }, 'complex', 'a long brief'],
  [{ brief: text(2000), attachments: 1 }, 'medium', 'no other rule'],
  [{ brief: text(20) }, 'easy', 'a short brief'],
  [{ brief: text(280) }, 'easy', 'a short brief'],
  [{ brief: text(19) }, 'medium', 'no other rule'],
  [{ brief: text(281) }, 'medium', 'no other rule'],
  [{ attachments: 1 }, 'medium', 'no other rule'],
])('rule %#: %s', (facts, tier, rule) => {
  const plain = { failedTier: null, isPlanning: false, planTier: null, brief: text(100), attachments: 0 };
  expect(decideTier({ ...plain, ...facts })).toEqual({ tier, tierRule: expect.stringContaining(rule) });
});

test('tiers come from one provider: the newest of each family, or else by price', () => {
  const known = [
    'a/claude-haiku-4-5',
    'a/claude-sonnet-4-5',
    'a/claude-sonnet-5',
    'a/claude-opus-5-fast',
    'a/claude-opus-5',
  ];
  const unknown = ['b/small', 'b/middle', 'b/large'];
  expect(Object.values(pickTiers([...unknown, ...known], [], undefined))).toEqual([
    'a/claude-haiku-4-5',
    'a/claude-sonnet-5',
    'a/claude-opus-5',
  ]);
  expect(Object.values(pickTiers([...known, ...unknown], unknown, 'b/middle'))).toEqual(unknown);
  expect(pickTiers(unknown, [], undefined)).toEqual({});
});
