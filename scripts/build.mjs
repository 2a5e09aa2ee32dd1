import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';

const root = dirname(import.meta.dirname);
const dist = join(root, 'dist');
const shared = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: dist,
  logLevel: 'warning',
};

/** What starts often. Each is one CommonJS bundle: Node's ES module loader alone would add a quarter to the start. */
const QUICK = { muxcrew: 'src/cli/main.ts', runner: 'panes/runner/main.ts', 'demo-agent': 'src/engines/demo/agent.ts' };

/** The parts of the CLI that need heavy packages. Kept out of its bundle, they cost other commands nothing. */
const LOCAL = ['demo', 'doctor', 'shutdown', 'width'];
const keepLocalOut = {
  name: 'local',
  setup: (bundle) =>
    bundle.onResolve({ filter: /^\.\.\/local\// }, ({ path }) => ({
      path: `./local-${basename(path, '.ts')}.js`,
      external: true,
    })),
};

function writeCodeCache(name) {
  // V8 compiles a function at its first call. For the cache, every one is compiled now.
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(join(dist, `${name}.bundle`), 'utf8'));
  setFlagsFromString('--lazy');
  writeFileSync(join(dist, `${name}.cache`), script.createCachedData());
  writeFileSync(join(dist, `${name}.cjs`), readFileSync(join(root, 'scripts', 'launcher.cjs')), { mode: 0o755 });
}

rmSync(dist, { recursive: true, force: true });
await Promise.all([
  build({
    ...shared,
    entryPoints: QUICK,
    format: 'cjs',
    outExtension: { '.js': '.bundle' },
    define: { 'import.meta.dirname': '__dirname' },
    supported: { 'dynamic-import': false },
    banner: { js: '(function (require, __dirname) {' },
    footer: { js: '})' },
    plugins: [keepLocalOut],
  }),
  build({
    ...shared,
    entryPoints: {
      daemon: 'src/daemon/main.ts',
      ...Object.fromEntries(LOCAL.map((name) => [`local-${name}`, `src/cli/local/${name}.ts`])),
    },
    format: 'esm',
    splitting: true,
    packages: 'external',
  }),
]);
for (const name of Object.keys(QUICK)) writeCodeCache(name);
