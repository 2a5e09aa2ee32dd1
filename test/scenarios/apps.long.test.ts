import { readFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { exchange } from '../../src/core/api/exchange.ts';
import { post } from '../../src/core/api/transport.ts';
import { installed } from '../../src/install.ts';
import { connect } from '../../src/system/db/open.ts';
import { openDashboard } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const app = (...args) => box.json(['app', ...args]);
const refusalOf = async (...args) => (await box.muxcrew(['app', ...args])).stderr;
const withFields = (name, fields, more = {}) => stringify({ name, models: { item: { fields } }, ...more });

function install(manifest, files = {}) {
  const folder = new Project(box);
  folder.write({ 'app.yaml': manifest, ...files });
  return app('install', folder.path);
}

test('rows are added, filtered and charted exactly, on the command line and in the dashboard', async () => {
  await install(`\uFEFF${readFileSync(installed('examples/apps/expenses/app.yaml'), 'utf8').replaceAll('\n', '\r\n')}`);
  const add = (...values) => app('add', 'expenses', 'expense', ...values);
  expect(await add('what=Tea', 'amount=0.10', 'qty=3')).toMatchObject({
    id: 1,
    total: '0.30',
    category: 'other',
    spent_on: expect.stringMatching(/^20\d\d-/),
  });
  await add('what=a=b:c', 'amount=10.01');
  expect(await app('rows', 'expenses', 'expense', '--where', 'total:gt:10', '--where', 'what:eq:a=b:c')).toMatchObject([
    { id: 2 },
  ]);
  expect(await app('chart', 'expenses')).toEqual([{ label: 'other', value: '10.31' }]);
  for (const [values, message] of [
    [['what=x', 'amount=1,5'], 'with a point'],
    [['what=x'], 'amount is required'],
    [['total=1'], 'computed'],
    [['amuont=1'], 'amount'],
  ])
    expect(await refusalOf('add', 'expenses', 'expense', ...values)).toContain(message);
  const address = { socket: box.home.apiSocket, token: readFileSync(box.home.token, 'utf8').trim() };
  expect(
    await exchange(
      address.socket,
      '/api/rows/add',
      { authorization: `Bearer ${address.token}`, 'content-type': 'application/json' },
      '{"app":"expenses","model":"expense","values":{"what":"x","amount":0.10000000000000000001}}',
    ),
  ).toEqual({ status: 400, body: expect.stringContaining('Send it as a string') });

  const dashboard = await openDashboard(box, await Project.create(box));
  await dashboard.type('V');
  await dashboard.shows('& Apps');
  await dashboard.type('apps');
  await dashboard.hides(', Settings');
  await dashboard.press('Enter');
  await dashboard.shows(/other +10.31 █/);
  await dashboard.press('Enter');
  await dashboard.shows(/amount +0.10/);
  for (const [typed, sight] of [
    ['e', 'Change which field?'],
    ['qty\r', 'int'],
    ['0\r', /total +3.00/],
  ]) {
    await dashboard.type(typed.replace('\r', ''));
    if (typed.endsWith('\r')) await dashboard.shows(typed.trim()).then(() => dashboard.press('Enter'));
    await dashboard.shows(sight);
  }
  await app('off', 'expenses');
  expect(await refusalOf('rows', 'expenses', 'expense')).toContain('keeps its rows');
  await app('on', 'expenses');
  expect((await box.muxcrew(['app', 'uninstall', 'expenses'])).stdout).toContain('drops expense with its 2 rows');
  expect(await app('rows', 'expenses', 'expense')).toHaveLength(2);
});

test('a drop makes the whole change wait; a denial takes it back; new rows void the decision; undo goes change by change', async () => {
  const columns = async () => Object.keys((await app('rows', 'notes', 'item'))[0]).join();
  await install(withFields('Notes', { a: 'text' }));
  await app('add', 'notes', 'item', 'a=x');
  await install(withFields('Notes', { a: 'text', b: 'int' }));
  const { decision } = await install(withFields('Notes', { b: 'int', c: 'bool' }));
  expect(decision.body).toBe(
    '-- drops item.a with its 1 value\n\nalter table "app_notes"."item" drop column "a";\nalter table "app_notes"."item" add column "c" boolean;',
  );
  await box.killDaemon();
  expect(await columns()).toBe('id,a,b');
  await app('add', 'notes', 'item', 'a=y');
  expect((await box.muxcrew(['approve', decision.id])).stderr).toContain('its rows have changed');
  await box.json(['deny', (await app('show', 'notes')).decision.id]);

  const retype = (await install(withFields('Notes', { a: 'int', b: 'int' }))).decision;
  expect(retype.body).toContain('cannot run until the rows are mended');
  expect((await box.muxcrew(['approve', retype.id])).stderr).toContain('nothing was changed');
  expect((await app('undo', 'notes')).decision).toBeNull();
  await box.json(['approve', (await app('undo', 'notes')).decision.id]);
  expect([await columns(), await refusalOf('undo', 'notes')]).toEqual([
    'id,a',
    expect.stringContaining('nothing to undo'),
  ]);
});

test('a described app is only printed; of two changes that conflict, one lands and the other stays in review', async () => {
  const project = await Project.create(box);
  const manifest = withFields('Books', { title: 'text' });
  box.script('The manifest was refused', [{ say: `Here:\n\`\`\`yaml\n${manifest}\`\`\`` }]);
  const { stdout } = await box.muxcrew([
    'app',
    'describe',
    project.message([{ say: 'name: Books\ncolour: red' }]),
    '--engine',
    'demo',
  ]);
  expect([stdout, await refusalOf('show', 'books')]).toEqual([manifest.trim(), expect.stringContaining('no app')]);

  project.write({ '.muxcrew/apps/b/app.yaml': stdout });
  await app('install', (await project.json(['app', 'ls'])).offers[0].folder);
  await app('add', 'books', 'item', 'title=Emma');
  project.write({ '.muxcrew/apps/b/app.yaml': withFields('Books', { title: 'text', year: 'int' }) });
  await project.json(['app', 'sync']);
  const gate = box.path();
  const change = (field, ...first) =>
    app(
      'change',
      'books',
      project.message([
        ...first,
        { write: 'app.yaml', content: withFields('Books', { title: 'text', year: 'int', [field]: 'text' }) },
      ]),
      '--engine',
      'demo',
    );
  const late = await change('shelf', { waitFor: gate });
  await box.reach(late, 'running');
  await box.reach(await change('lent_to'), 'done');
  writeFileSync(gate, '');
  await expect
    .poll(() => box.json(['show', late.id]))
    .toMatchObject({ state: 'review', reason: expect.stringContaining('conflict') });
  await expect.poll(() => app('rows', 'books', 'item')).toEqual([{ id: 1, title: 'Emma', year: null, lent_to: null }]);
});

test('an import keeps ids and references, ignores SQL, and writes nothing outside the app', async () => {
  await install(
    stringify({
      name: 'Shop',
      models: {
        sale: { fields: { buyer: 'ref:person', at: 'datetime', extra: 'json' } },
        person: { fields: { name: 'text' } },
      },
      views: { top: { model: 'sale', group_by: 'buyer' } },
    }),
  );
  await app('add', 'shop', 'person', 'name=A');
  const sale = await app('add', 'shop', 'sale', 'buyer=1', 'at=2027-01-31T14:30Z', 'extra="text"');
  expect(await refusalOf('rm', 'shop', 'person', '1')).toContain('reference to no row');
  const { file } = await app('export', 'shop', '--data');
  await app('uninstall', 'shop', '--yes');
  const bundle = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...bundle, files: [...bundle.files, { path: '../out', base64: '' }] }));
  expect(await refusalOf('import', file)).toContain('plain path');
  writeFileSync(
    file,
    JSON.stringify({
      ...bundle,
      sql: 'drop table jobs',
      files: [...bundle.files, { path: 'schema.sql', base64: btoa('drop table jobs') }],
    }),
  );
  await app('import', file);
  expect([
    await app('rows', 'shop', 'sale'),
    await app('chart', 'shop'),
    (await app('add', 'shop', 'person')).id,
  ]).toEqual([[sale], [{ label: 'A', value: '1' }], 2]);
  expect(await box.query("select from pg_tables where tablename = 'jobs'")).toHaveLength(1);
});

test('a container app has its own origin and token, which reaches its own rows and only the scopes that are granted', async () => {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  await project.json(['project', 'add']);
  await install(withFields('Other', { a: 'text' }));
  const server =
    "require('node:http').createServer((_, response) => response.end(process.env.MUXCREW_APP_TOKEN)).listen(process.env.PORT, process.env.HOST);";
  const files = { 'package.json': JSON.stringify({ scripts: { dev: 'node server.js' } }), 'server.js': server };
  await install(
    withFields(
      'Board',
      { a: 'text' },
      { runtime: 'container', scopes: ['jobs:read', 'jobs:create', 'jobs:start', 'spend:read', 'wiki:read'] },
    ),
    files,
  );
  const { url } = (await app('start', 'board')).server;
  const token = await eventually(() =>
    fetch(url).then(
      (response) => response.text(),
      () => '',
    ),
  );
  const call = (name, input = {}) => post({ socket: box.home.apiSocket, token }, name, input);
  expect(await call('rows.add', { app: 'board', model: 'item', values: { a: 'x' } })).toEqual({ id: 1, a: 'x' });
  await expect(call('rows.list', { app: 'other', model: 'item' })).rejects.toThrow("no other's rows");
  for (const name of ['jobs.list', 'tools.list', 'apps.grant', 'runs.environment'])
    await expect(call(name)).rejects.toThrow("the token is an app's");

  for (const [scope, name] of [
    ['jobs:read', 'scopes.jobs'],
    ['spend:read', 'scopes.spend'],
    ['wiki:read', 'scopes.wiki'],
  ]) {
    await expect(call(name)).rejects.toThrow(`not granted ${scope}`);
    await app('grant', 'board', scope);
    await call(name);
  }
  await app('grant', 'board', 'jobs:create');
  const job = await call('scopes.createJob', { folder: project.path, brief: project.message([]) });
  await expect(call('scopes.startJob', { id: job.id })).rejects.toThrow('not granted jobs:start');
  await app('grant', 'board', 'jobs:start');
  await call('scopes.startJob', { id: job.id });
  await box.reach(job, 'done');
  await app('off', 'board');
  await expect(call('scopes.jobs')).rejects.toThrow('Send the token');
  await eventually(() =>
    fetch(url).then(
      () => false,
      () => true,
    ),
  );
});

test('undo skips a version that was never in force; a decimal keeps its cents as JSON; a computed field is not blanked unasked', async () => {
  const first = { a: 'decimal', twice: { type: 'decimal', compute: 'a * 2' } };
  await install(withFields('Cents', first));
  await app('add', 'cents', 'item', 'a=12345678901234567.89');
  expect((await install(withFields('Cents', { ...first, twice: 'decimal' }))).decision.body).toContain(
    'no longer computed',
  );
  await install(withFields('Cents', { ...first, c: 'int' }));
  expect((await app('undo', 'cents')).decision.body).not.toContain('twice');
  await box.json(['approve', (await install(withFields('Cents', { a: 'json' }))).decision.id]);
  expect(await app('rows', 'cents', 'item')).toEqual([{ id: 1, a: '12345678901234567.89' }]);
});

test('a table that a backup is reading refuses its change at once, and holds up nothing else', async () => {
  await install(withFields('Held', { name: 'text' }));
  const [{ name }] = await box.query(
    "select relid::regclass::text as name from pg_stat_user_tables where schemaname || relname like '%held%'",
  );
  const reader = connect(box.home, undefined, { max: 1 });
  onTestFinished(() => reader.end());
  await reader.unsafe(`begin; lock table ${name} in access share mode`);
  await box.api.call('apps.uninstall', { app: 'held' });
  const { id } = (await box.json(['inbox', '--all'])).find(({ title }) => title.includes('Uninstall Held'));
  expect((await box.muxcrew(['approve', id])).stderr).toContain('such as a backup');
  await reader.unsafe('rollback');
  await box.json(['approve', id]);
});
