import { once } from 'node:events';
import { readdirSync, renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../../src/system/db/open.ts';
import { Project } from '../../support/project.ts';
import { eventually, ONLINE } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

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

test('a search waits for the few vectors that somebody else is making, and not for many', async () => {
  const project = await Project.create(box, { 'a.js': 'function drawCircle(canvas) {}' });
  await project.json(['index']);
  const holder = connect(box.home, undefined, { max: 1 });
  onTestFinished(() => holder.end());
  const scannedAt = async () => (await box.query('select max(scanned_at)::text as at from indexes'))[0].at;

  /** Leaves an `index` of these files stuck where it stores its first vectors. */
  async function holdUpVectorsOf(files) {
    await box.json(['config', 'set', 'search_by_meaning', 'false']);
    project.write(files);
    await project.json(['index']);
    await box.json(['config', 'set', 'search_by_meaning', 'true']);
    await holder.unsafe('begin; lock table passages in share mode');
    const indexing = project.json(['index']);
    await eventually(async () => (await box.query('select from pg_locks where not granted')).length > 0);
    return () => Promise.all([holder.unsafe('rollback'), indexing]);
  }
  const search = () => box.api.call('index.search', { folder: project.path, query: 'weather', patienceMs: 600_000 });

  let release = await holdUpVectorsOf({ 'd.js': 'function forecast(rain, snow, wind) {}' });
  const before = await scannedAt();
  const patient = search();
  await eventually(async () => (await scannedAt()) !== before);
  // The indexer answers in turn, so a search that did not wait has been answered before this one.
  await box.api.call('index.search', { folder: project.path, query: 'canvas', by: 'words' });
  await release();
  expect(await patient).toMatchObject({
    warnings: [],
    hits: expect.arrayContaining([expect.objectContaining({ path: 'd.js' })]),
  });

  release = await holdUpVectorsOf(
    Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`many/${n}.js`, `function count${n}() {}`])),
  );
  expect((await search()).warnings).toEqual([expect.stringContaining('has yet to read 201 passages')]);
  await release();
});
