import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { KEYS, keysOfOptions } from '../../panes/dashboard/keys.ts';

test('no key has two meanings', () => {
  const all = Object.values(KEYS).flat();
  expect(all.filter((key, index) => all.indexOf(key) !== index)).toEqual([]);
});

test('no view gets round the type that makes it take its keys from the table', () => {
  const files = readdirSync('panes/dashboard', { recursive: true }).filter(
    (path) => path.endsWith('.ts') && path !== 'keys.ts',
  );
  expect(files.length).toBeGreaterThan(50);
  expect(files.filter((path) => /\bas (Key|Action)\b/.test(readFileSync(`panes/dashboard/${path}`, 'utf8')))).toEqual(
    [],
  );
});

test('an option whose letter means something else in the dashboard gets another key', () => {
  const keysOf = (letters) => keysOfOptions(Object.entries(letters).map(([id, key]) => ({ id, key })));
  expect(keysOf({ allow: 'y', 'allow-job': 'a', 'allow-project': 'p', prefix: 'A', deny: 'n' }).join('')).toBe('y123n');
  expect(keysOf({ resolve: 'f', pr: 'p', draft: 'P', waive: 'w', cancel: undefined, discard: 'x' }).join('')).toBe(
    'fp12Cx',
  );
  expect(keysOfOptions(Array.from({ length: 10 }, (_, id) => ({ id }))).slice(8)).toEqual(['9', undefined]);
});
