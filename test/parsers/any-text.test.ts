import fc from 'fast-check';
import { test } from 'vitest';
import { Refusal } from '../../src/lib/refusal.ts';
import { PARSERS } from './parsers.ts';

/** The sample with stretches of it replaced by what means something to the parser, and by anything at all. */
function damaged({ sample, pieces }) {
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...pieces), weight: 8 },
    fc.constantFrom('\0', '\ud800', '\ufeff', '\u2028'),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  const edit = fc.tuple(fc.nat(sample.length), fc.oneof(fc.constant(0), fc.nat(20)), fc.array(piece, { maxLength: 5 }));
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce((text, [at, cut, put]) => text.slice(0, at) + put.join('') + text.slice(at + cut), sample),
    );
}

test.for(PARSERS)('$name: any text is read or refused', async (parser) => {
  const holds = fc.asyncProperty(damaged(parser), async (text) => {
    try {
      await parser.read(text);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  });
  await fc.assert(holds, { seed: 1, numRuns: 200 });
});
