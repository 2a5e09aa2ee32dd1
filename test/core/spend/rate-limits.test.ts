import fc from 'fast-check';
import { expect, test } from 'vitest';
import { afterRateLimit } from '../../../src/core/spend/engine-state.ts';

const NOW = Date.parse('2026-01-01T00:00Z');

test('a wait is never shorter than 22 s nor longer than 75 min, whatever reset a CLI claims in the past', () => {
  const chance = fc.double({ min: 0, max: 1, noNaN: true });
  const reset = fc.constantFrom(undefined, 'soon', '2025-01-01T00:00Z', '2999-01-01T00:00Z');
  fc.assert(
    fc.property(fc.nat(5000), reset, chance, (strikes, resetsAt, luck) => {
      const after = afterRateLimit({ limitedUntil: null, strikes }, resetsAt, NOW, luck);
      expect(after.limitedUntil - NOW).toSatisfy((ms) => ms >= 22_500 && ms <= 4_500_000);
      expect(after.strikes).toBe(strikes + 1);
    }),
    { seed: 1 },
  );
});

test('runs that meet the limit during one pause do not lengthen it', () => {
  const first = afterRateLimit(undefined, undefined, NOW, 0.5);
  expect(afterRateLimit(first, undefined, NOW + 1000, 1)).toEqual(first);
});
