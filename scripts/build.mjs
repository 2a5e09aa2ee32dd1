import { chmodSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { build } from 'esbuild';

const root = dirname(import.meta.dirname);
const shared = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  logLevel: 'warning',
};

// The commands in cli/local need execa, zod and Postgres. Kept out of the CLI's bundle, they cost other commands nothing.
const LOCAL_COMMANDS = ['demo', 'doctor', 'shutdown'];
const loadLocalCommandsLazily = {
  name: 'local-commands',
  setup: (bundle) =>
    bundle.onResolve({ filter: /^\.\.\/local\// }, ({ path }) => ({
      path: `./local-${basename(path, '.ts')}.js`,
      external: true,
    })),
};

rmSync(`${root}/dist`, { recursive: true, force: true });
await Promise.all([
  // What starts often is one CommonJS file each: Node's ES module loader alone would add a quarter to the start.
  build({
    ...shared,
    entryPoints: {
      muxcrew: 'src/cli/main.ts',
      runner: 'panes/runner/main.ts',
      'demo-agent': 'src/engines/demo/agent.ts',
    },
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    define: { 'import.meta.dirname': '__dirname' },
    banner: { js: '#!/usr/bin/env node' },
    external: ['string-width'],
    plugins: [loadLocalCommandsLazily],
  }),
  build({
    ...shared,
    entryPoints: {
      daemon: 'src/daemon/main.ts',
      ...Object.fromEntries(LOCAL_COMMANDS.map((name) => [`local-${name}`, `src/cli/local/${name}.ts`])),
    },
    format: 'esm',
    splitting: true,
    packages: 'external',
  }),
]);
chmodSync(`${root}/dist/muxcrew.cjs`, 0o755);
