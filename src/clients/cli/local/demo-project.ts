import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeFirstCommit } from '../../../system/git/init.ts';
import type { Checkout } from '../../../system/git/run.ts';

const FILES = {
  'package.json': `${JSON.stringify({ name: 'cart', type: 'module', scripts: { test: 'node --test --test-reporter=dot' } }, null, 2)}\n`,
  'cart.js': `export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
`,
  'cart.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from './cart.js';

test('counts every unit', () => {
  assert.equal(total([{ price: 250, quantity: 3 }]), 750);
});
`,
};

/** A repository whose one test fails, because of a bug that the demo agent knows how to fix. */
export async function createDemoProject(project: Checkout): Promise<void> {
  mkdirSync(project.path);
  for (const [name, content] of Object.entries(FILES)) writeFileSync(join(project.path, name), content);
  await makeFirstCommit(project, 30_000);
}
