import { cpSync, existsSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { openDashboard } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { eventually, isAlive, kill } from '../support/sandbox.ts';
import { toolsOf } from '../support/tools.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox({ env: { MUXCREW_INDEXER_IDLE_MS: '3000' } });
const SHOP = {
  'src/money.ts': '// Rounds to cents.\nexport function roundCents(amount) {}\nexport function once() {}\n',
  'src/cart.ts':
    "import { roundCents } from './money';\nexport const total = () => roundCents(roundCents(roundCents(1)));\n",
};
const pathsOf = async (project, query) => (await project.json(['search', query])).map(({ path }) => path);

test('without the model, search goes by words and says so; a definition comes first, and secrets are never found', async () => {
  const hidden = Object.fromEntries(
    ['.env', 'a.pem', 'config/secrets.yaml', 'built/out.js'].map((name) => [name, 'zebra']),
  );
  const project = await Project.create(box, {
    ...SHOP,
    ...hidden,
    '.gitignore': 'built\n',
    'a.bin': 'zebra\0',
    'big.txt': 'zebra '.repeat(200_000),
  });
  writeFileSync(join(box.root, 'outside.txt'), 'zebra');
  symlinkSync(join(box.root, 'outside.txt'), join(project.path, 'link.txt'));
  await project.commit({ 'was/outside.txt': '', deploy_key: `zebra\n-----BEGIN PRIVATE KEY-----\n${'A'.repeat(40)}` });
  await project.git('add', '--force', 'built');
  rmSync(join(project.path, 'was'), { recursive: true });
  symlinkSync(box.root, join(project.path, 'was'));
  const { stdout, stderr } = await project.muxcrew(['search', 'roundCents', '--json']);
  expect(stderr).toMatch(/by words only.*could not be downloaded/);
  expect(JSON.parse(stdout)).toMatchObject([
    {
      path: 'src/money.ts',
      startLine: 1,
      endLine: 3,
      score: expect.any(Number),
      branch: 'main',
      commit: await project.git('rev-parse', 'HEAD'),
    },
    { path: 'src/cart.ts' },
  ]);
  expect(await pathsOf(project, 'once')).toEqual(['src/money.ts']);
  expect(await pathsOf(project, 'zebra')).toEqual([]);
  for (const odd of ["'; drop table chunks; --", '\\ & | ! :*', '日本語'])
    expect(await pathsOf(project, odd)).toEqual([]);
  expect(await project.json(['index'])).toMatchObject({ changed: 0, faults: [{ path: 'big.txt' }] });
  expect((await project.json(['map'])).files[0].path).toBe('src/money.ts');
  expect((await box.json(['map', 'money.ts'], { cwd: join(project.path, 'src') })).importedBy).toEqual(['src/cart.ts']);
});

test('the index follows edits, a landing and HEAD; its process has a low priority, may die, and ends when idle', async () => {
  const project = await Project.create(box, SHOP);
  const status = () => box.api.call('index.status', { folder: project.path });
  const { pid } = await project.json(['index']);
  expect(getPriority(pid)).toBeGreaterThan(0);
  await kill(pid);
  project.write({ 'README.md': 'hello\n' });
  expect((await project.json(['index'])).changed).toBe(0);

  await project.json(['merge', (await project.reviewed({ 'tax.py': 'def vat(): pass' })).id]);
  await expect.poll(status).toMatchObject({ commit: await project.git('rev-parse', 'HEAD'), files: 4 });
  await project.git('switch', '--quiet', '-c', 'old', 'HEAD~');
  await expect.poll(status).toMatchObject({ branch: 'old', files: 3 });
  rmSync(join(project.path, 'src/money.ts'));
  expect(await pathsOf(project, 'roundCents')).toEqual(['src/cart.ts']);
  expect((await project.json(['map', 'src/cart.ts'])).imports).toEqual([]);
  const last = (await status()).pid;
  await eventually(() => !isAlive(last));
});

test("an indexed project's jobs get the map as tools, and the dashboard has it as a list", async () => {
  const project = await Project.create(box, SHOP);
  await project.json(['index']);
  const job = await project.run([{ waitFor: box.path() }]);
  const tools = await toolsOf(box, job);
  expect(Object.keys((await box.taskOf(job)).launch.mcpServers)).toEqual(['muxcrew']);
  expect((await tools.call('search_code', { query: 'rounding' })).text).toMatch(
    /main at \w{8}[\s\S]*src\/money.ts:1-3/,
  );
  expect((await tools.call('outline_file', { path: join(job.worktree, 'src/money.ts') })).text).toContain(
    'function roundCents 2-2',
  );
  expect((await tools.call('who_imports', { path: 'src/money.ts' })).text).toContain('\nsrc/cart.ts\n');
  await project.json(['cancel', job.id]);

  const dashboard = await openDashboard(box, project);
  await dashboard.press('W');
  await dashboard.shows('No pages yet');
  await dashboard.press('Right');
  await dashboard.shows(/imported by +src\/cart.ts[\s\S]*roundCents {2}function/);
  await dashboard.type('/total');
  await dashboard.shows('src/cart.ts:1-2');
});

test('where the native parts cannot load, search still works and doctor says why', async () => {
  const project = await Project.create(box, SHOP);
  const hook = box.path('no-native');
  writeFileSync(hook, "require('node:module')._extensions['.node'] = () => { throw new Error('wrong ELF class'); };");
  const env = { NODE_OPTIONS: `--require ${hook}` };
  await box.json(['down']);
  const { stdout, stderr } = await project.muxcrew(['search', 'cents'], { env });
  expect(stdout).toContain('src/money.ts');
  expect(stderr).toMatch(/onnxruntime-node cannot load here \(wrong ELF[\s\S]*have no symbols/);
  expect((await project.muxcrew(['doctor'], { env })).stdout).toMatch(
    /symbols.*cannot load here[\s\S]*search.*by words only/,
  );
  await box.json(['down']);
  await box.json(['up']);
});

test('a space takes real documents, refuses the bad ones by name, and its chat gets cited passages', async () => {
  const [incoming, folder] = [box.path('incoming'), box.path('space')];
  cpSync(installed('test/knowledge/documents/samples'), incoming, { recursive: true });
  await box.json(['space', 'new', folder]);
  const space = new Project(box, folder);
  const names = ['scan.pdf', 'lease.pdf', 'locked.xlsx', 'deck.pptx', 'costs.ods'];
  const { stdout, stderr, exitCode } = await space.muxcrew([
    'space',
    'add',
    ...names.map((name) => join(incoming, name)),
  ]);
  expect([stdout, exitCode, existsSync(join(folder, 'scan.pdf'))]).toEqual(['Added 3 files.', 1, false]);
  expect(stderr).toMatch(/scan.pdf has no text.*\nlocked.xlsx is encrypted/);
  space.write({ 'notes.txt': 'mine', 'old.doc': 'x' });
  writeFileSync(join(incoming, 'notes.txt'), 'other');
  expect((await space.muxcrew(['space', 'add', join(incoming, 'notes.txt')])).stderr).toContain('another notes.txt');
  expect(await space.json(['space', 'ls'])).toContainEqual({
    path: 'old.doc',
    lines: 0,
    fault: expect.stringContaining('.docx'),
  });
  expect((await space.muxcrew(['space', 'rm', '../outside.txt'])).stderr).toContain('has no file');

  box.script('cat, the kiosk', [{ say: 'One cat.' }]);
  const chat = await space.json(['chat', 'What of the cat, the kiosk and the telescope?', '--engine', 'demo']);
  const { reference } = await box.taskOf(chat);
  for (const cited of ['lease.pdf, page 2', 'deck.pptx, slide 1', 'costs.ods, sheet May, rows 1-3'])
    expect(reference).toContain(`kind="passage" name="${cited}"`);
});

test('an exact name is first: of a symbol as it is typed, of a file, and of a document', async () => {
  const project = await Project.create(box, {
    'deploy.md': '# Deploy\ndeploy deploy deploy\n',
    'docs/hot-fixes.md': 'By hand.\n',
    'docs/fixes.md': '# Hot fixes\nHot fixes are hot fixes.\n',
    'src/big.js': 'class Deploy {}\n',
    'src/small.js': 'function deploy() {}\n',
    'src/small.test.js': "import './small.js'; // small.js, small.js\n",
  });
  for (const [query, first] of Object.entries({
    deploy: 'src/small.js',
    Deploy: 'src/big.js',
    'small.js': 'src/small.js',
    'docs/fixes.md': 'docs/fixes.md',
    'Hot fixes': 'docs/hot-fixes.md',
  }))
    expect([query, (await pathsOf(project, query))[0]]).toEqual([query, first]);
  project.write({ 'src/two.js': 'function first() {}\nfunction second() {}\n' });
  expect((await project.json(['search', 'second']))[0]).toMatchObject({ startLine: 1, line: 2, symbol: 'second' });
  expect((await project.muxcrew(['search', 'deploy', '-n', '1'])).stdout).toContain('--limit shows more');
});

test('a document is read on the command line and in the dashboard, and nothing outside its space is', async () => {
  const space = new Project(box, (await box.api.call('spaces.create', { name: 'papers' })).path);
  await space.json(['space', 'add', installed('test/knowledge/documents/samples/lease.pdf')]);
  expect((await space.muxcrew(['space', 'show', 'lease.pdf'])).stdout).toMatch(
    /^── page 1 ──[\s\S]*── page 2 ──[\s\S]*dogs/i,
  );
  symlinkSync(box.home.token, join(space.path, 'link.txt'));
  for (const path of ['link.txt', '../../token'])
    for (const name of ['spaces.read', 'files.read'])
      await expect(box.api.call(name, { folder: space.path, path })).rejects.toThrow('leads out');

  const dashboard = await openDashboard(box, space);
  await dashboard.press('W');
  await dashboard.shows('No pages yet');
  await dashboard.press('Right');
  await dashboard.type('/dogs');
  await dashboard.shows('lease.pdf, page 2');
  await dashboard.press('Enter');
  await dashboard.press('Enter');
  await dashboard.shows(/── page 2 ──[\s\S]*dogs/i);
});

test('the dashboard asks before a document replaces one of its name', async () => {
  const space = new Project(box, (await box.api.call('spaces.create', { name: 'notes' })).path);
  const incoming = new Project(box);
  space.write({ 'a.txt': 'old' });
  incoming.write({ 'a.txt': 'new' });
  const dashboard = await openDashboard(box, space);
  await dashboard.press('W');
  await dashboard.shows('No pages yet');
  await dashboard.press('Right');
  await dashboard.shows('a.txt');
  await dashboard.type(`+${incoming.path}/a.txt`);
  await dashboard.press('Enter');
  await dashboard.shows('Replace the files of the same name?');
  expect(space.read('a.txt')).toBe('old');
  await dashboard.press('Enter');
  await expect.poll(() => space.read('a.txt')).toBe('new');
});
