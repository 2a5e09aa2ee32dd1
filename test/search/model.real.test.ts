import { once } from 'node:events';
import { readdirSync, renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { ONLINE } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox({ env: ONLINE });

test('the real model is downloaded once and checked, finds by meaning, and can be read from a folder', async () => {
  const project = await Project.create(box, {
    'a.js': 'function verifyPassword(user, password) { return hash(password) === user.passwordHash; }',
    'b.js': 'function drawCircle(canvas, radius) { canvas.arc(0, 0, radius); }',
    'c.js': 'function refundInvoice(invoice) { bank.pay(invoice.amount); }',
  });
  const mirror = createServer((_, response) => response.end('not the model')).listen(0, '127.0.0.1');
  onTestFinished(() => void mirror.close());
  await once(mirror, 'listening');
  const folder = join(box.home.models, 'all-MiniLM-L6-v2');
  const wrong = { env: { HF_ENDPOINT: `http://127.0.0.1:${mirror.address().port}` } };
  expect((await project.json(['index'], wrong)).warnings.join()).toContain('does not match its checksum');
  expect(readdirSync(folder)).toEqual([]);

  expect((await project.json(['index'])).warnings).toEqual([]);
  expect((await project.json(['index'], wrong)).warnings).toEqual([]);
  const question = ['search', 'login authentication'];
  expect(await project.json([...question, '--by', 'words'])).toEqual([]);
  expect((await project.json(question))[0].path).toBe('a.js');
  project.write({ 'd.js': 'function forecast(temperature, rain, wind) {}' });
  expect((await project.json(['search', 'weather']))[0].path).toBe('d.js');

  const elsewhere = box.path('model');
  renameSync(folder, elsewhere);
  expect((await project.json(question, { env: { ...wrong.env, MUXCREW_MODEL_DIR: elsewhere } }))[0].path).toBe('a.js');
  expect((await project.muxcrew(question, { env: { MUXCREW_MODEL_DIR: box.root } })).stderr).toContain(
    'which lacks tokenizer.json',
  );
});
