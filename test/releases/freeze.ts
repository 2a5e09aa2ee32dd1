// Usage: npm run freeze. Records what this version stores and offers, in a folder of its own, for `releases.test.ts`.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { installed, VERSION } from '../../src/install.ts';
import { Project } from '../support/project.ts';
import { eventually, POSTGRES, Sandbox } from '../support/sandbox.ts';
import { describeSurface } from './surface.ts';

const folder = join(import.meta.dirname, VERSION);
if (existsSync(folder)) throw new Error(`${VERSION} is frozen already. Raise the version first.`);

const box = new Sandbox();
const shop = await Project.create(box, {}, { path: join(box.root, 'shop') });
const run = (...args) => shop.json(args);
const spend = { use: { usd: 0.25, inputTokens: 1000, outputTokens: 50 } };

function keep(name, text) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(
    join(folder, name),
    text.replaceAll(box.root, '<root>').replaceAll(installed(), '<install>').replaceAll(process.execPath, '<node>'),
  );
}

const keepFile = (name) => keep(`files/${name}`, readFileSync(join(box.root, name), 'utf8'));

/** Gives the commands whose answers a later release must repeat. */
async function populate() {
  await run('config', 'set', 'daily_cap_usd', '20');
  await run('config', 'set', 'allow', '["npm test *"]');
  await shop.configure('check', 'test -e README.md');
  await run('team', 'new', 'pair', 'lead=demo', 'coder=demo');

  const landed = await box.reach(await shop.run([spend, { write: 'a.txt', content: 'é 🎉\n' }]), 'review');
  await run('merge', landed.id);
  await box.event(landed, 'job.cleaned');
  const failed = await box.reach(await shop.run([{ fail: { cause: 'error', message: 'no \0 luck' } }]), 'failed');
  const planned = await shop.run([{ say: '1. Add b.txt' }], ['--plan']);
  await box.decision(planned, 'plan');
  const reviewed = await shop.reviewed({ 'b.txt': 'b\n' });
  await run('review', 'add', reviewed.id, 'b.txt:1', 'Is one letter enough?');
  await run('comment', reviewed.id, 'Ready after lunch');
  await Project.create(box, {}, { path: join(box.root, 'lib') });
  const both = [
    { write: 'c.txt', content: 'c\n' },
    { write: '../lib/c.txt', content: 'c\n' },
  ];
  const inTwo = await box.reach(await shop.run(both, ['--also', '../lib']), 'review');
  const stacked = await box.reach(
    await shop.run([{ write: 'd.txt', content: 'd\n' }], ['--base', reviewed.id]),
    'review',
  );
  const asking = await shop.run([{ say: 'Which currency do you mean?' }]);
  await box.decision(asking, 'reply');
  await run('run', 'Translate the checkout', '--engine', 'demo', '--backlog', '--priority', 'high');
  await run('chat', shop.message([spend, { say: 'It sells tea.' }]), '--engine', 'demo');

  await run('brain', 'add', 'Prices are in cents');
  await shop.json(['wiki', 'new', 'Releases', '--file', '-'], { input: 'Tag, then pack.' });
  await run(
    'routine',
    'add',
    'deps',
    '--cron',
    '0 9 * * 1',
    '--kind',
    'task',
    '--prompt',
    'Update',
    '--engine',
    'demo',
  );
  await run('routine', 'pause', 'deps');
  await run('app', 'install', installed('examples', 'apps', 'expenses'));
  await run('app', 'add', 'expenses', 'expense', 'what=Tea', 'amount=2.50', 'qty=2');
  await run('index');
  return [
    ...[landed, failed, planned, reviewed, inTwo, stacked, asking].map(({ id }) => ['show', id]),
    ['review', 'ls', reviewed.id],
    ['chat', '--list'],
    ['brain', 'ls'],
    ['wiki', 'show', 'releases'],
    ['routine', 'ls'],
    ['team', 'ls'],
    ['app', 'rows', 'expenses', 'expense'],
    ['config', 'get', 'allow'],
  ];
}

/** A run that ends while no daemon is there, so that a later release finds its journal unread. */
async function leaveUnreadJournal() {
  const gate = box.path('gate');
  const job = await shop.run([{ waitFor: gate }, spend, { say: 'Said while the daemon was away.' }]);
  await box.event(job, 'session');
  const [{ id }] = (await run('show', job.id)).runs;
  await run('down');
  writeFileSync(gate, '');
  await eventually(() => box.journalOf({ id }).includes('runner.ended'));
  for (const name of ['journal.jsonl', 'spec.json']) keepFile(`home/runs/${id}/${name}`);
}

try {
  let answers = '';
  // Where the event stream and today's caps stand changes by itself.
  const lasting = (key, value) => (['seq', 'caps'].includes(key) ? undefined : value);
  for (const args of await populate()) answers += `${JSON.stringify({ args, answer: await run(...args) }, lasting)}\n`;
  keep('answers.jsonl', answers);
  await leaveUnreadJournal();
  for (const name of ['home/config.toml', 'shop/.muxcrew/config.toml']) keepFile(name);

  const flags = ['--host', box.home.sockets, '--username=muxcrew', '--no-owner', '--inserts', 'postgres'];
  const { stdout: dump } = await box.exec(join(POSTGRES.folder, 'pg_dump'), flags, { reject: true });
  // Without psql's own commands and the comments, any client can load it.
  keep('database.sql', `${dump.replace(/^(\\(un)?restrict .*|--( .*)?|)\n/gm, '')}\n`);
  for (const { path } of await box.query('select path from projects')) {
    const history = await new Project(box, path).git('fast-export', '--all');
    keep(`git/${relative(box.root, path)}.txt`, `${history}\n`);
  }
  const surface = Object.entries(await describeSurface());
  keep('surface.txt', surface.map(([name, words]) => `${[`${name}:`, ...words].join(' ')}\n`).join(''));
} finally {
  await box.close();
}
