import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { PARSERS } from './parsers.ts';

/** At these sizes, work that grows with the square takes many minutes. A test's own limit cannot stop a busy loop. */
const HANG = { timeout: 30_000 };

function* hostileTexts({ sample, pieces, longest }) {
  const room = longest - Buffer.byteLength(sample) - 100;
  const run = (unit) => unit.repeat(room / Buffer.byteLength(unit));
  const middle = sample.indexOf('\n', sample.length / 3) + 1 || sample.length >> 1;
  for (const piece of pieces) {
    const name = JSON.stringify(piece);
    yield [`${name} repeated`, `${sample.slice(0, middle)}${run(piece)}x${sample.slice(middle)}`];
    yield [`${name} on each line`, run(`${piece}a\n`)];
    yield [`${name} before blanks`, `${piece}${run(' ')}x`];
    yield [`${name} before empty lines`, `${piece}${run('\n')}x`];
  }
  yield ['zeros', `1${run('0')}1`];
  for (const sign of ['=', ':'])
    yield [`keys with ${sign}`, Array.from({ length: room / 11 }, (_, at) => `k${at}${sign} 1\n`).join('')];
}

test.for(PARSERS)('$name: the largest hostile texts are read, or refused in a few lines', async (parser) => {
  for (const [shape, text] of hostileTexts(parser)) {
    try {
      await runInNewContext('read(text)', { read: parser.read, text }, HANG);
    } catch ({ name, message }) {
      expect(name, `${shape}: ${message.slice(0, 200)}`).toBe('Refusal');
      expect(message.length, shape).toBeLessThan(12_000);
    }
  }
});
