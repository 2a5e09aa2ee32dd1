import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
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

/** From the bottom up. A folder may import those in earlier rows, and none in later ones. */
const LAYERS = [
  ['', 'async', 'text', 'time', 'process', 'home'],
  ['policy', 'db', 'git', 'tmux'],
  ['config', 'engines', 'plugins', 'built-in', 'documents'],
  ['api', 'environments'],
  ['decisions'],
  ['runs'],
  ['projects', 'spend'],
  ['extensions'],
  ['mcp', 'agents', 'attachments', 'search'],
  ['wiki', 'spaces'],
  ['jobs'],
  ['merge', 'queue', 'threads'],
  ['crew'],
  ['teams', 'workflows', 'history', 'radar', 'bases', 'review', 'bakeoff', 'github', 'previews'],
  ['apps', 'comments', 'routines', 'tools', 'bots', 'disk', 'backup'],
  ['daemon', 'panes', 'web'],
  ['cli'],
];

function layerOf(file) {
  const [top, folder, rest] = file.split('/');
  return LAYERS.findIndex((layer) => layer.includes(top !== 'src' ? 'panes' : rest ? folder : ''));
}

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
  const heavy = /^(src\/db\/|(zod|fastify|pino|postgres|drizzle-orm|execa|simple-git)\b)/;
  expect(reachableFrom('src/daemon/main.ts').filter((name) => heavy.test(name))).toContain('zod');
  for (const entry of ['panes/runner/main.ts', 'src/cli/main.ts']) {
    expect(
      reachableFrom(
        entry,
        (file) => !/^src\/(cli\/local\/|engines\/acp\/driver|plugins\/load|api\/mcp-bridge)/.test(file),
      ).filter((name) => heavy.test(name)),
    ).toEqual([]);
  }
});

test('the daemon loads no chat library, and the bots no database', () => {
  expect(reachableFrom('bots/main.ts')).toEqual(expect.arrayContaining(['@slack/bolt', 'discord.js']));
  expect(reachableFrom('bots/main.ts').filter((name) => /^(src\/db\/|drizzle|postgres)/.test(name))).toEqual([]);
  expect(reachableFrom('src/daemon/main.ts').filter((name) => /^(bots\/|@slack|discord)/.test(name))).toEqual([]);
});

test('the daemon loads no parser, model or reader of documents', () => {
  const heavy = /^(src\/search\/(parsers|embedder)|src\/documents\/reader)\.ts$/;
  expect(reachableFrom('src/search/main.ts').filter((name) => heavy.test(name))).toHaveLength(3);
  expect(reachableFrom('src/daemon/main.ts').filter((name) => heavy.test(name))).toEqual([]);
});

test('the core names no CLI, and gets the built-in engines, guards and prices only from the registry', () => {
  const core = sources.filter((file) => !/^src\/(engines|built-in)\//.test(file));
  // A file such as .claude/settings.json may be named: it is flagged whichever engine works.
  expect(
    core.filter((file) => /(?<![.\w])(claude|codex|gemini)/i.test(readFileSync(join(root, file), 'utf8'))),
  ).toEqual([]);
  expect(core.filter((file) => importsOf(file).some((other) => other.startsWith('src/built-in/')))).toEqual([
    'src/plugins/registry.ts',
  ]);
  expect(core.filter((file) => readFileSync(join(root, file), 'utf8').includes('prices.toml'))).toEqual([]);
  expect(core.flatMap(importsOf).filter((file) => /^src\/engines\/\w+\//.test(file))).toEqual([]);
});
