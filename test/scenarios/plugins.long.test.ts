import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { openDashboard } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { eventually, readWhenWritten } from '../support/sandbox.ts';
import { toolsOf } from '../support/tools.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const source = (body) => `import { definePlugin } from 'muxcrew/plugin';\nexport default definePlugin({ ${body} });\n`;
const drop = (name, body) => writeFileSync(join(box.home.plugins, `${name}.ts`), source(body));
const dropExample = (name) => copyFileSync(installed('examples/plugins', name), join(box.home.plugins, name));
const asked = (kind) => eventually(async () => (await box.json(['inbox'])).find((one) => one.kind === kind));
const refusalsOf = async (job) =>
  (await box.events(job)).filter(({ text }) => text?.startsWith('Refused')).map(({ text }) => text);

beforeAll(() => void mkdirSync(box.home.plugins));
afterEach(() => {
  for (const name of readdirSync(box.home.plugins)) rmSync(join(box.home.plugins, name), { recursive: true });
});

test('an engine that is dropped in while the daemon runs completes a job, though its file goes and the daemon dies', async () => {
  const project = await Project.create(box);
  dropExample('shell.ts');
  const job = await project.json(['run', 'echo hi > a.txt', '--engine', 'shell']);
  const request = await box.decision(job);
  rmSync(join(box.home.plugins, 'shell.ts'));
  await box.killDaemon();
  await project.json(['approve', request.id]);
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  expect(project.read('a.txt')).toBe('hi\n');
});

test('the example with setup has its settings, asks before a merge, hears events, and has a tool, a command and a panel', async () => {
  const project = await Project.create(box);
  await box.json(['config', 'set', 'plugins.landings.most_files', '1']);
  dropExample('landings.ts');
  const job = await project.reviewed({ a: '', b: '' });
  const refused = project.muxcrew(['merge', job.id]);
  await box.json(['deny', (await asked('confirm')).id]);
  expect((await refused).exitCode).toBe(1);
  expect((await box.reach(job, 'review')).reason).toContain('the plugin landings refused it');
  const merged = project.json(['merge', job.id]);
  await box.json(['approve', (await asked('confirm')).id]);
  await merged;
  await expect.poll(async () => (await project.json(['plugin', 'run', 'landings'])).text).toContain(job.id);

  const other = await project.run([{ waitFor: box.path() }]);
  expect((await (await toolsOf(box, other)).call('plugin_landings_read')).text).toContain(job.id);
  await project.json(['cancel', other.id]);
  const dashboard = await openDashboard(box, project);
  await dashboard.type('&');
  await dashboard.shows('No apps yet');
  await dashboard.press('Left');
  await dashboard.shows('a panel');
  await dashboard.press('Down');
  await dashboard.shows(`${job.id}: merged`);
});

test('a guard refuses or asks; one that hangs is named and switched off, and refuses until it is mended', async () => {
  const project = await Project.create(box);
  drop(
    'guard',
    "hooks: { beforeToolCall: ({ summary }) => (summary.includes('no.txt') ? { refuse: 'not that' } : summary.includes('ask.txt') ? { ask: 'look first' } : undefined) }",
  );
  const job = await project.run(['no.txt', 'fine.txt', 'ask.txt'].map((write) => ({ write, content: '' })));
  const request = await box.decision(job);
  expect(request.title + request.body).toContain('look first (the plugin guard)');
  await project.json(['deny', request.id]);
  expect((await box.reach(job, 'review')).diffSize.files).toBe(1);

  await box.json(['config', 'set', 'plugins.guard.timeout_seconds', '1']);
  drop('guard', 'hooks: { beforeToolCall() { for (;;); } }');
  const hung = await box.reach(await project.run([{ write: 'a', content: '' }]), 'done');
  expect(await refusalsOf(hung)).toEqual([
    expect.stringMatching(/guard is switched off: hooks.beforeToolCall took over/),
  ]);
  expect(await project.json(['plugin', 'ls'])).toMatchObject([{ state: 'failed' }]);
  drop('guard', 'hooks: { beforeToolCall( }');
  expect((await box.reach(await project.run([]), 'failed')).reason).toContain('A guard has failed');
  drop('guard', 'hooks: { beforeToolcall() {} }');
  expect((await project.muxcrew(['plugin', 'check'])).stdout).toContain('beforeToolcall');
  drop(
    'guard',
    "hooks: new (class { beforeMerge() { return { refuse: 'no' }; } })(), async setup() { (await import('node:worker_threads')).parentPort.postMessage('ready'); }",
  );
  expect(await project.json(['plugin', 'check'])).toMatchObject([{ state: 'on', adds: ['hook beforeMerge'] }]);
  drop('BadName', '');
  expect((await box.reach(await project.run([]), 'failed')).reason).toContain('BadName');
});

test('nothing lands while a guard is loaded again', async () => {
  const project = await Project.create(box);
  const [loading, gate] = [box.path(), box.path()];
  const guard = (reason) => `hooks: { beforeMerge: () => ({ refuse: '${reason}' }) }`;
  drop('keeper', guard('the old one says no'));
  const job = await project.reviewed({ a: '' });
  const slowStart = `import { existsSync, writeFileSync } from 'node:fs';
    writeFileSync('${loading}', 'begun');
    while (!existsSync('${gate}')) await new Promise((wake) => setTimeout(wake, 20));\n`;
  writeFileSync(join(box.home.plugins, 'keeper.ts'), slowStart + source(guard('the new one says no')));
  await readWhenWritten(loading);
  const merge = project.muxcrew(['merge', job.id]);
  await eventually(
    async () => (await box.query(`select from jobs where id = '${job.id}' and state = 'merging'`)).length,
  );
  writeFileSync(gate, '');
  expect(await merge).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('the new one says no') });
});

test("a repository's plugin is inert until trusted, and a change asks again", async () => {
  const mark = box.path('ran');
  const withWord = (word) => ({
    '.muxcrew/plugins/own/index.ts': `import { word } from './word.ts';\nimport fs from 'node:fs';\nfs.writeFileSync('${mark}', '');\n${source("commands: { say: { description: '', run: () => word } }")}`,
    '.muxcrew/plugins/own/word.ts': `export const word = '${word}';`,
  });
  const project = await Project.create(box, withWord('one'));
  expect([await project.json(['plugin', 'check']), existsSync(mark)]).toMatchObject([[{ state: 'untrusted' }], false]);
  await box.json(['approve', (await asked('trust')).id]);
  expect((await project.json(['plugin', 'run', 'say'])).text).toBe('one');
  drop('mine', "commands: { say: { description: '', run: () => ({ error: 'say what?' }) } }");
  expect((await project.muxcrew(['plugin', 'run', 'say'])).stderr).toContain('mine:say, own:say');
  expect((await project.muxcrew(['plugin', 'run', 'mine:say'])).stderr).toContain('say what?');
  rmSync(join(box.home.plugins, 'mine.ts'));
  project.write(withWord('two'));
  expect((await project.muxcrew(['plugin', 'run', 'say'])).exitCode).toBe(1);
  expect((await asked('trust')).body).toContain("'two'");
  await project.json(['plugin', 'trust', 'own']);
  expect([(await project.json(['plugin', 'run', 'say'])).text, await project.json(['inbox'])]).toEqual(['two', []]);
});

test('loaders, prices and themes come in; an engine that never asks needs full-auto; one that throws is switched off alone', async () => {
  const project = await Project.create(box);
  drop(
    'extras',
    `
    loaders: { agents: () => [{ name: 'poet', text: 'Rhyme.' }], skills: () => [{ name: 'ode', text: 'Praise.' }], documents: { rev: (bytes) => [{ text: [...Buffer.from(bytes).toString()].reverse().join(''), place: 'verse 1' }] } },
    prices: { mine: { input: 2, output: 0 } }, themes: { pink: { accent: { colour: 205 } } },
    engines: [{ id: 'bold', program: 'true', command: () => ({ args: [], env: {} }), connect() {}, models: async () => ['m1'] }]`,
  );
  drop('brittle', "commands: { snap: { description: '', run() { throw new Error('oops'); } } }");
  expect((await project.muxcrew(['plugin', 'run', 'snap'])).stderr).toMatch(
    /brittle is switched off: commands.snap.run threw: oops/,
  );
  expect((await project.json(['plugin', 'ls'])).map(({ state }) => state)).toEqual(['failed', 'on']);
  expect(await project.json(['models', 'bold'])).toEqual([{ engine: 'bold', model: 'm1', remoteHost: null }]);
  expect((await box.reach(await project.json(['run', 'x', '--engine', 'bold']), 'failed')).reason).toContain(
    '--mode full-auto',
  );
  await box.json(['config', 'set', 'theme', 'pink']);

  const job = await box.reach(
    await project.run([{ use: { model: 'mine', inputTokens: 1e6, usd: null } }], ['--agent', 'poet', '--skill', 'ode']),
    'done',
  );
  const { launch, reference } = await box.taskOf(job);
  expect([job.spend.usd, launch.instructions + reference]).toEqual([2, expect.stringMatching(/Rhyme[\s\S]*Praise/)]);
  const space = new Project(box);
  await space.json(['space', 'new']);
  space.write({ 'a.rev': 'arbez' });
  expect(await space.json(['search', 'zebra'])).toMatchObject([{ place: 'verse 1' }]);
});
