import fc from 'fast-check';
import { expect, test } from 'vitest';
import { differences, merge } from '../../../../src/clients/page/form/merge.ts';

const value = fc.constantFrom('', 'a', 'b', false, ['a'], [{ name: 'a' }], [{ name: 'b' }]);
const values = fc.record({ x: value, y: value, z: value });

test('a merge drops no change of either side: it is in the form, or is left as a conflict', () => {
  fc.assert(
    fc.property(values, values, values, (base, mine, stored) => {
      const merged = merge(base, mine, stored);
      const conflicts = differences(merged.base, stored);
      const [own, theirs] = [differences(base, mine), differences(base, stored)];
      for (const name of own) expect(merged.values[name]).toEqual(mine[name]);
      for (const name of theirs) if (!conflicts.includes(name)) expect(merged.values[name]).toEqual(stored[name]);
      expect(conflicts).toEqual(
        differences(mine, stored).filter((name) => own.includes(name) && theirs.includes(name)),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});
