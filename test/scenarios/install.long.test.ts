import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { Project } from '../support/project.ts';
import { Sandbox } from '../support/sandbox.ts';

const INSTALL_MS = 600_000;
const box = new Sandbox();
const source = new Project(box);
afterAll(() => box.close());

// npm alone keeps this environment, for its registry and cache. The variables of the npm that runs the tests go.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_ENV$)/.test(name)));
const npm = (args, cwd) => execa('npm', [...args, '--no-audit', '--prefer-offline'], { cwd, env, extendEnv: false });

beforeAll(async () => {
  const { stdout } = await execa('git', ['ls-files', '-z', '-co', '--exclude-standard'], { cwd: installed() });
  for (const file of stdout.split('\0').filter((one) => one && existsSync(installed(one))))
    cpSync(installed(file), join(source.path, file));
  await source.git('init', '--quiet');
  await source.commit({});
});

async function expectToWork(prefix) {
  const demo = await box.exec(join(prefix, 'bin', 'muxcrew'), ['demo', '--json']);
  expect(demo).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('"state":"done"') });
  const folder = join(prefix, 'lib', 'node_modules', 'muxcrew');
  expect(readFileSync(join(folder, 'dist', 'web', 'index.html'), 'utf8')).toContain('<script');
  expect(existsSync(join(folder, 'src'))).toBe(false);
}

test('installed from a git URL, the demo passes', { timeout: INSTALL_MS }, async () => {
  const prefix = box.path('prefix');
  await npm(['install', '--global', '--prefix', prefix, '--install-links', `git+file://${source.path}`], box.root);
  await expectToWork(prefix);
});

test('packed in a fresh clone and installed elsewhere, the demo passes', { timeout: INSTALL_MS }, async () => {
  const [prefix, packed] = [box.path('prefix'), box.path('packed')];
  mkdirSync(packed);
  const { stdout: tarball } = await npm(['pack', '--silent', '--pack-destination', packed], source.path);
  await npm(['install', '--global', '--prefix', prefix, join(packed, tarball)], box.root);
  await expectToWork(prefix);
});
