import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { installed } from '../src/install.ts';

const root = installed();
const sources = ['src', 'panes', 'bots'].flatMap((top) =>
  readdirSync(join(root, top), { recursive: true })
    .filter((name) => /\.tsx?$/.test(name))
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
  loader: { '.css': 'empty' },
});
const importsOf = (file) => metafile.inputs[file]?.imports.map(({ path }) => path) ?? [];

function reachableFrom(entry, isFollowed = () => true) {
  const found = new Set(importsOf(entry));
  for (const file of found) if (isFollowed(file)) for (const next of importsOf(file)) found.add(next);
  return [...found];
}

const MOST_FILES = 25;

test('no folder has more files than one can look over', () => {
  expect(
    readdirSync(join(root, 'src'), { withFileTypes: true }).filter((one) => one.isDirectory()).length,
  ).toBeLessThanOrEqual(12);
  const folders = sources.map(dirname).filter((folder) => !folder.endsWith('/commands'));
  expect([...new Set(folders)].filter((one) => folders.filter((other) => other === one).length > MOST_FILES)).toEqual(
    [],
  );
});

/** The rules that Biome finds broken in a source tree of these files, under this project's settings. */
async function faultsIn(files) {
  const folder = mkdtempSync(join(tmpdir(), 'mc-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries({ ...files, 'biome.json': readFileSync(join(root, 'biome.json')) })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return lint(folder, '--vcs-enabled=false');
}

async function lint(cwd, ...flags) {
  const { stdout } = await execa(join(root, 'node_modules/.bin/biome'), ['lint', '--reporter=github', ...flags], {
    cwd,
    reject: false,
  });
  return [...new Set(stdout.match(/noImportCycles|noRestrictedImports/g))];
}

const typeFrom = (path, name, other) =>
  `import type { ${other} } from '${path}';\nexport type ${name} = { next: ${other} };\n`;

test('imports point one way and make no cycle, through types and .tsx files too', async () => {
  expect(await lint(root, 'src', 'panes', 'bots')).toEqual([]);
  const cycle = {
    'src/clients/a.tsx': typeFrom('./b.ts', 'A', 'B'),
    'src/clients/b.ts': typeFrom('./a.tsx', 'B', 'A'),
  };
  expect(await faultsIn(cycle)).toEqual(['noImportCycles']);
  const upward = {
    'src/core/runs/a.ts': typeFrom('../../work/b.ts', 'A', 'B'),
    'src/work/b.ts': 'export type B = 1;\n',
  };
  expect(await faultsIn(upward)).toEqual(['noRestrictedImports']);
});

test('the page takes only types and plain lists from the daemon', () => {
  const foreign = reachableFrom('src/clients/page/main.tsx').filter((name) =>
    /^(node:|zod|drizzle|src\/(daemon|system)\/)/.test(name),
  );
  expect([reachableFrom('src/clients/page/main.tsx').includes('react'), foreign]).toEqual([true, []]);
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
