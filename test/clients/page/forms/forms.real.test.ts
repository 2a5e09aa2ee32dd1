// Each file of `entries` lists forms: their source file, a name, and a function that prepares one for `tryForm`.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../../support/browser.ts';
import { useSandbox } from '../../../support/use-sandbox.ts';
import { tryForm } from './try-form.ts';

const PAGE = join(import.meta.dirname, '../../../../src/clients/page');
const entries = Object.values(import.meta.glob('./entries/*.ts', { eager: true })).flatMap(({ FORMS }) => FORMS);

const box = useSandbox();
let [browser] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
});
afterAll(() => browser.close());

test('every form of the page is built on the one mechanism, and is listed here', () => {
  const sources = readdirSync(PAGE, { recursive: true }).filter((path) => path.endsWith('.tsx'));
  const count = (path, pattern) => readFileSync(join(PAGE, path), 'utf8').match(pattern)?.length ?? 0;
  expect(sources.filter((path) => count(path, /<form\b/g) > 0)).toEqual(['form/form.tsx']);
  // A sign-in code is the one text that is not kept.
  const users = sources.filter((path) => !['parts/message.tsx', 'app.tsx'].includes(path));
  const listed = (path) => entries.filter(([source]) => source === path).length;
  expect(users.filter((path) => count(path, /<(Message)?Form\b/g) > listed(path))).toEqual([]);
});

test.for(entries.map(([, name, prepare]) => [name, prepare]))('%s', async ([, prepare]) => {
  const form = await prepare(box);
  const { page, faults, link } = await openPage(browser, box, SIZES.phone);
  onTestFinished(() => page.context().close());
  await tryForm(page, new URL(link).origin, form);
  expect(faults).toEqual([]);
});
