import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { buildPage } from './build-page.mjs';
import { bundleWorker, packWorker } from './build-worker.mjs';

const root = dirname(import.meta.dirname);
// Built aside and moved in file by file, since a daemon or a linked command may be using dist/ right now.
const dist = mkdtempSync(join(root, 'node_modules', '.dist-'));
// By this a command tells that it is newer than the daemon.
const builtAt = String(Date.now());
const stamp = { 'process.env.MUXCREW_BUILT_AT': JSON.stringify(builtAt) };
const shared = {
  define: stamp,
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: dist,
  logLevel: 'warning',
  // V8 keeps all of a program's text in memory. Names stay as they are, for stack traces.
  minifyWhitespace: true,
  legalComments: 'eof',
  lineLimit: 200,
};

/** What starts often. Each is one CommonJS bundle: Node's ES module loader alone would add a quarter to the start. */
const QUICK = {
  muxcrew: 'src/clients/cli/main.ts',
  runner: 'panes/runner/main.ts',
  'demo-agent': 'src/engines/demo/agent.ts',
  'network-helper': 'src/system/sandbox/network-helper.ts',
};

/** Commands with a bundle of their own, which the launcher prefers. Loading that of all commands takes 5 ms longer. */
const FREQUENT = ['ls', 'show', 'run', 'inbox', 'approve', 'deny', 'answer'];

/** Modules that need heavy packages. Kept out of those bundles, they cost nothing until they are imported. */
const LAZY = [
  'panes/dashboard/main.ts',
  'src/core/api/mcp-bridge.ts',
  'src/clients/cli/local/colour-patch.ts',
  'src/clients/cli/local/csv.ts',
  'src/clients/cli/local/demo.ts',
  'src/clients/cli/local/doctor.ts',
  'src/clients/cli/local/manifest.ts',
  'src/clients/cli/local/qr.ts',
  'src/clients/cli/local/restore.ts',
  'src/clients/cli/local/service.ts',
  'src/clients/cli/local/shutdown.ts',
  'src/clients/cli/local/width.ts',
  'src/engines/acp/driver.ts',
  'src/engines/plugin-api/load.ts',
  'src/system/sandbox/proxy.ts',
  'src/system/sandbox/seatbelt.ts',
];
const lazyName = (file) => `lazy-${basename(dirname(file))}-${basename(file, '.ts')}`;
const keepLazyOut = {
  name: 'lazy',
  setup: (bundle) =>
    bundle.onResolve({ filter: /\.ts$/ }, ({ path, resolveDir }) => {
      const file = relative(root, join(resolveDir, path));
      return LAZY.includes(file) ? { path: `./${lazyName(file)}.js`, external: true } : undefined;
    }),
};

const keepOthersOut = (command) => ({
  name: 'others',
  setup: (bundle) =>
    bundle.onResolve({ filter: /^\.\/commands\// }, ({ path, importer }) =>
      basename(importer) === 'catalogue.ts' && basename(path, '.ts') !== command ? { external: true } : undefined,
    ),
});

/**
 * The daemon loads these at its start. As thousands of files of their own, they would add a third to its time. lowlight
 * would load every grammar that it has.
 */
const BUNDLED = /^(zod|drizzle-orm|postgres|fastify|execa|yaml|simple-git|diff|lowlight)(\/|$)/;
const keepOtherPackagesOut = {
  name: 'packages',
  setup: (bundle) =>
    bundle.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) =>
      kind === 'entry-point' || BUNDLED.test(path) || importer.includes('node_modules')
        ? undefined
        : { external: true },
    ),
};

const buildQuick = (entryPoints, ...plugins) =>
  build({
    ...shared,
    entryPoints,
    format: 'cjs',
    outExtension: { '.js': '.bundle' },
    define: { ...stamp, 'import.meta.dirname': '__dirname' },
    supported: { 'dynamic-import': false },
    banner: { js: '(function (require, __dirname) {' },
    footer: { js: '})' },
    plugins: [keepLazyOut, ...plugins],
  });

/** esbuild escapes all but regular expressions and tagged templates. One wide character doubles a text in memory. */
function escapeWideCharacters(name) {
  const toEscape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(join(dist, name), readFileSync(join(dist, name), 'utf8').replace(/[\u0080-\uffff]/g, toEscape));
}

function writeCodeCache(name) {
  // V8 compiles a function at its first call. For the cache, every one is compiled now.
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(join(dist, `${name}.bundle`), 'utf8'), { filename: `${name}.bundle` });
  setFlagsFromString('--lazy');
  writeFileSync(join(dist, `${name}.cache`), script.createCachedData());
}

/** The types of `muxcrew/plugin`. */
const declare = [
  '--ignoreConfig',
  '--declaration',
  '--emitDeclarationOnly',
  '--noCheck',
  '--rootDir',
  'src',
  '--outDir',
  join(dist, 'types'),
  'src/engines/plugin-api/api.ts',
];

const modules = {
  ...shared,
  format: 'esm',
  splitting: true,
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
};

/** What runs beside a runner, on this machine and on other hosts. */
const ON_EVERY_HOST = {
  tools: 'src/automation/tools/main.ts',
  keeper: 'src/system/environments/keeper-main.ts',
  plugin: 'src/engines/plugin-api/api.ts',
  'plugin-thread': 'src/engines/plugin-api/worker.ts',
  ...Object.fromEntries(
    LAZY.filter((file) => !/^(panes|src\/clients)\//.test(file)).map((file) => [lazyName(file), file]),
  ),
};

const [workerModules] = await Promise.all([
  bundleWorker(modules, { worker: 'src/worker/main.ts', ...ON_EVERY_HOST }),
  promisify(execFile)(join(root, 'node_modules/.bin/tsc'), declare, { cwd: root }),
  buildPage(root, join(dist, 'web')),
  buildQuick(QUICK),
  build({
    ...shared,
    entryPoints: Object.fromEntries(
      ['bridge', 'host'].map((name) => [`opencode-${name}`, `src/engines/opencode/plugins/${name}.ts`]),
    ),
    format: 'esm',
    outExtension: { '.js': '.mjs' },
  }),
  ...FREQUENT.map((command) => buildQuick({ [`muxcrew-${command}`]: QUICK.muxcrew }, keepOthersOut(command))),
  build({
    ...modules,
    entryPoints: {
      ...ON_EVERY_HOST,
      daemon: 'src/daemon/main.ts',
      bot: 'bots/main.ts',
      'login-probe': 'src/clients/cli/local/login-probe.ts',
      'set-up-ahead': 'src/work/ready/ahead/main.ts',
      indexer: 'src/knowledge/search/main.ts',
      documents: 'src/knowledge/documents/worker.ts',
      ...Object.fromEntries(LAZY.map((file) => [lazyName(file), file])),
    },
    plugins: [keepOtherPackagesOut],
  }),
]);
for (const name of readdirSync(dist)) if (/\.(bundle|js)$/.test(name)) escapeWideCharacters(name);
for (const name of readdirSync(dist)) if (name.endsWith('.bundle')) writeCodeCache(basename(name, '.bundle'));
const launcher = readFileSync(join(root, 'scripts', 'launcher.cjs'));
for (const name of Object.keys(QUICK)) writeFileSync(join(dist, `${name}.cjs`), launcher, { mode: 0o755 });
packWorker(root, dist, workerModules, builtAt);

const target = join(root, 'dist');
const built = readdirSync(dist);
mkdirSync(target, { recursive: true });
for (const name of ['web', 'types']) rmSync(join(target, name), { recursive: true, force: true });
for (const name of built) renameSync(join(dist, name), join(target, name));
for (const name of readdirSync(target)) if (!built.includes(name)) rmSync(join(target, name));
rmSync(dist, { recursive: true });
