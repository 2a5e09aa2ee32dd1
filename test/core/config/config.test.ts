import { lstatSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HomeConfig } from '../../../src/core/config/home-config.ts';
import { parseConfig } from '../../../src/core/config/parse.ts';
import { homeSettings } from '../../../src/core/config/schema.ts';
import { installed } from '../../../src/install.ts';

const read = (text) => parseConfig(homeSettings, Buffer.from(text), 'config.toml');

function configFile(text) {
  const folder = mkdtempSync(join(tmpdir(), 'mc-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'dotfile.toml'), text);
  symlinkSync('dotfile.toml', join(folder, 'config.toml'));
  return join(folder, 'config.toml');
}

test('a file as Windows saves it reads like a clean one', async () => {
  const clean = 'max_concurrent = 2\ncheck = """\nmake\nmake test"""\n';
  expect(await read(`\ufeff${clean.replaceAll('\n', '\r\n')}`)).toEqual(await read(clean));
});

test('the example config is valid', async () => {
  expect(await read(readFileSync(installed('config', 'example.toml')))).toHaveProperty('max_concurrent');
});

test.each([
  [
    'check = "x"\n\n[projects."/a"]\nmode = "reviewed"\nchek = "y"',
    'config.toml:5: unknown key "chek". Did you mean check?',
  ],
  ['# one\nmode = "yolo"', /config\.toml:2: mode: must be one of reviewed, auto-edit/],
  ['max_concurrent = "3"', 'config.toml:1: max_concurrent: must be a number'],
  ['max_concurrent = 0', 'config.toml:1: max_concurrent: must be at least 1'],
  ['\ncheck = npm test', /config\.toml:2: this is not valid TOML.*quotes/],
  ['allow_full_auto = true', 'config set --project allow_full_auto'],
  ['\n[projects.app]', /config\.toml:2: .*absolute path/],
  ['[project."/a"]', 'Did you mean projects?'],
  [Buffer.from('\ufeffmode = "reviewed"', 'utf16le'), 'Save it as UTF-8'],
])('a fault in %j is named with its place and fix', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

test('a change keeps comments, other keys and a link to the file', async () => {
  const file = configFile('# Mine.\nmax_concurrent = 2 # a small laptop\n\n[projects."/a"]\ncheck = "make" # slow\n');
  const config = new HomeConfig(file);
  await config.write(['max_concurrent'], 4);
  await config.write(['allow'], ['say "hi" *']);
  await config.write(['projects', '/b.c/"d"', 'mode'], 'reviewed');
  await config.write(['projects', '/a', 'setup'], 'a\\b');
  await config.write(['allow'], undefined);
  expect(await config.read()).toEqual({
    max_concurrent: 4,
    projects: { '/a': { check: 'make', setup: 'a\\b' }, '/b.c/"d"': { mode: 'reviewed' } },
  });
  expect([readFileSync(file, 'utf8'), lstatSync(file).isSymbolicLink()]).toEqual([
    expect.stringMatching(/# Mine\.[\s\S]*4 # a small laptop[\s\S]*# slow[\s\S]*\n$/),
    true,
  ]);
});

test('a wrong value is refused and changes nothing', async () => {
  const file = configFile('max_concurrent = 2\n');
  await expect(new HomeConfig(file).write(['max_concurrent'], -1)).rejects.toThrow('max_concurrent');
  expect(readFileSync(file, 'utf8')).toBe('max_concurrent = 2\n');
});
