import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { portableEntries } from '../../../src/daemon/backup/contents.ts';
import { locateHome } from '../../../src/system/home/paths.ts';

test('of all that a home can hold, a backup takes only what cannot be made again', () => {
  const home = locateHome({ MUXCREW_HOME: mkdtempSync(join(tmpdir(), 'mc-home-')) });
  onTestFinished(() => rmSync(home.root, { recursive: true }));
  for (const path of Object.values(home)) if (dirname(String(path)) === home.root) mkdirSync(path);

  expect(portableEntries(home.root).sort()).toEqual([
    'apps',
    'attachments',
    'bot-tokens.json',
    'config.toml',
    'dashboard.json',
    'general',
    'id',
    'kept',
    'plugin-data',
    'plugin-themes',
    'plugins',
    'push-keys.json',
    'spaces',
    'undo',
    'web-port',
    'wiki-files',
  ]);
});
