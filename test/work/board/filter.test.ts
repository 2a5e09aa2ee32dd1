import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

const BRIEFS = [
  'Round refunds in parseInvoice()\nsee C:\\shop\\cart.js',
  'Rename "checkout" to Überweisung, v2.10',
  'Исправить корзину and 50% of refunds',
  `A long one. ${'filler '.repeat(8000)}with a needle`,
];

test('a search finds any part of a word, in any case, whether or not its job has ended', async () => {
  const project = await Project.create(box);
  const file = (brief) =>
    box.api.call('jobs.create', { folder: project.path, brief, title: 'Card', engine: 'demo', backlog: true });
  for (const brief of BRIEFS) await box.api.call('jobs.cancel', { id: (await file(brief)).id });
  for (const brief of BRIEFS) await file(brief);
  const list = (search) => box.api.call('jobs.list', { folder: project.path, search });
  const jobs = (await list()).map(({ id, reason }, at) => ({
    id,
    text: [id, 'Card', reason, 'demo', BRIEFS[at % BRIEFS.length]].join(' ').toLowerCase(),
  }));

  const part = fc
    .tuple(fc.constantFrom(...new Set(jobs.flatMap(({ text }) => text.split(/\s+/)))), fc.nat(4), fc.boolean())
    .map(([word, from, isUpper]) => (isUpper ? word.toUpperCase() : word).slice(from));
  const examples = [[['"checkout"']], [['shop\\cart']], [['needle']], [['refunds', 'INVOICE']]];
  await fc.assert(
    fc.asyncProperty(fc.array(part, { minLength: 1, maxLength: 2 }), async (words) => {
      const fitting = jobs.filter(({ text }) => words.every((word) => text.includes(word.toLowerCase())));
      expect((await list(words.join(' '))).map(({ id }) => id)).toEqual(fitting.map(({ id }) => id));
    }),
    { seed: 1, numRuns: 100, examples },
  );
});
