import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { installed } from '../src/install.ts';

const root = installed();
const sources = ['src', 'panes', 'bots'].flatMap((top) =>
  readdirSync(join(root, top), { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(top, name)),
);

// What is imported at run time. Types are gone by then.
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: sources,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  write: false,
  metafile: true,
  outdir: 'unused',
});
const importsOf = (file) => metafile.inputs[file]?.imports.map(({ path }) => path) ?? [];

function reachableFrom(entry, isFollowed = () => true) {
  const found = new Set(importsOf(entry));
  for (const file of found) if (isFollowed(file)) for (const next of importsOf(file)) found.add(next);
  return [...found];
}

/** From the bottom up. A folder may import those before it, and none after it. */
const LAYERS = [
  '',
  'lib',
  'system',
  'engines',
  'core',
  'knowledge',
  'work',
  'automation',
  'apps',
  'daemon',
  'panes',
  'clients',
];
const MOST_FILES = 25;

function layerOf(file) {
  const [top, folder, rest] = file.split('/');
  return LAYERS.indexOf(top !== 'src' ? 'panes' : rest ? folder : '');
}

test('no folder has more files than one can look over', () => {
  const folders = sources.map(dirname).filter((folder) => !folder.endsWith('/commands'));
  expect([...new Set(folders)].filter((one) => folders.filter((other) => other === one).length > MOST_FILES)).toEqual(
    [],
  );
});

test('imports point one way', () => {
  expect(sources.filter((file) => layerOf(file) === -1)).toEqual([]);
  const upward = sources.flatMap((file) =>
    importsOf(file)
      .filter((other) => sources.includes(other) && layerOf(other) > layerOf(file))
      .map((other) => `${file} → ${other}`),
  );
  expect(upward).toEqual([]);
});

test('there are no cycles', () => {
  expect(sources.filter((file) => reachableFrom(file).includes(file))).toEqual([]);
});

test('the runner and the command line load no database, server or schema library', () => {
  const heavy = /^(src\/system\/db\/|(zod|fastify|pino|postgres|drizzle-orm|execa|simple-git)\b)/;
  expect(reachableFrom('src/daemon/main.ts').filter((name) => heavy.test(name))).toContain('zod');
  for (const entry of ['panes/runner/main.ts', 'src/clients/cli/main.ts']) {
    expect(
      reachableFrom(
        entry,
        (file) =>
          !/^src\/(clients\/cli\/local\/|engines\/acp\/driver|engines\/plugin-api\/load|core\/api\/mcp-bridge)/.test(
            file,
          ),
      ).filter((name) => heavy.test(name)),
    ).toEqual([]);
  }
});

test('the daemon loads no chat library, and the bots no database', () => {
  expect(reachableFrom('bots/main.ts')).toEqual(expect.arrayContaining(['@slack/bolt', 'discord.js']));
  expect(reachableFrom('bots/main.ts').filter((name) => /^(src\/system\/db\/|drizzle|postgres)/.test(name))).toEqual(
    [],
  );
  expect(reachableFrom('src/daemon/main.ts').filter((name) => /^(bots\/|@slack|discord)/.test(name))).toEqual([]);
});

test('the daemon loads no parser, model or reader of documents', () => {
  const heavy = /^src\/knowledge\/(search\/(code\/parsers|embedder)|documents\/reader)\.ts$/;
  expect(reachableFrom('src/knowledge/search/main.ts').filter((name) => heavy.test(name))).toHaveLength(3);
  expect(reachableFrom('src/daemon/main.ts').filter((name) => heavy.test(name))).toEqual([]);
});

test('the core names no CLI, and gets the built-in engines, guards and prices only from the registry', () => {
  const core = sources.filter((file) => !/^src\/engines\/(?!policy|plugin-api)/.test(file));
  // A file such as .claude/settings.json may be named: it is flagged whichever engine works.
  expect(
    core.filter((file) => /(?<![.\w])(claude|codex|gemini)/i.test(readFileSync(join(root, file), 'utf8'))),
  ).toEqual([]);
  expect(core.filter((file) => importsOf(file).some((other) => other.startsWith('src/engines/built-in/')))).toEqual([
    'src/engines/plugin-api/registry.ts',
  ]);
  expect(core.filter((file) => readFileSync(join(root, file), 'utf8').includes('prices.toml'))).toEqual([]);
  expect(
    core.flatMap(importsOf).filter((file) => /^src\/engines\/(?!policy|plugin-api|built-in)\w+\//.test(file)),
  ).toEqual([]);
});
