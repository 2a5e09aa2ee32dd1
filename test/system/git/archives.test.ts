import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { archiveOf, takeArchive } from '../../../src/system/git/transfer/archives.ts';

function folders(files) {
  const root = mkdtempSync(join(tmpdir(), 'mc-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [from, to, outside] = ['from', 'to', 'outside'].map((name) => join(root, name));
  for (const folder of [to, outside]) mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(from, name)), { recursive: true });
    writeFileSync(join(from, name), content, { mode: 0o4755 });
  }
  const copy = async (paths) => takeArchive(await archiveOf(from, paths), paths, () => to, root);
  return { root, from, to, outside, copy };
}

test('files of any name and size, and links, arrive as they are', async () => {
  const files = { '@a b': '', 'déep/-x\n': 'text', [`${'long'.repeat(50)}/large`]: 'x'.repeat(3_000_000) };
  const { from, to, copy } = folders(files);
  symlinkSync('/elsewhere', join(from, 'link'));
  await copy([...Object.keys(files), 'link']);
  for (const [name, content] of Object.entries(files)) expect(readFileSync(join(to, name), 'utf8')).toBe(content);
  expect([readlinkSync(join(to, 'link')), statSync(join(to, '@a b')).mode & 0o7100]).toEqual(['/elsewhere', 0o100]);
});

test("nothing is written through a link, into git's folders or above the top", async () => {
  const { to, outside, copy } = folders({ 'out/a': 'a', '.git/hooks/b': 'b', '../c': 'c' });
  symlinkSync(outside, join(to, 'out'));
  for (const path of ['out/a', '.git/hooks/b', '../c']) await expect(copy([path])).rejects.toThrow(path);
  expect([readdirSync(outside), readdirSync(to)]).toEqual([[], ['out']]);
});

test('an archive that is cut short gives no file', async () => {
  const { root, from, to } = folders({ a: 'a'.repeat(5000), b: 'b'.repeat(5000) });
  const whole = await buffer(await archiveOf(from, ['a', 'b']));
  for (const length of [0, 100, 3000, 5632, 8000])
    await expect(takeArchive(Readable.from([whole.subarray(0, length)]), ['a', 'b'], () => to, root)).rejects.toThrow();
  expect(readdirSync(to)).toEqual([]);
});
