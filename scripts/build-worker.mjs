import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

/** What the worker shares with the package, since it needs no other package as it is. */
const SHARED = [
  ...['runner', 'demo-agent', 'network-helper'].flatMap((name) => [`${name}.cjs`, `${name}.bundle`]),
  'opencode-bridge.mjs',
  'opencode-host.mjs',
];

/** jiti finds its compiler by a path at run time. This entry of its imports it, so that it can be bundled. */
const staticJiti = {
  name: 'jiti',
  setup: (bundle) =>
    bundle.onResolve({ filter: /^jiti$/ }, ({ kind, resolveDir }) =>
      bundle.resolve('jiti/static', { kind, resolveDir }),
    ),
};

/** The worker's modules by their paths, with every package bundled. `options` are those of the daemon's build. */
export async function bundleWorker(options, entryPoints) {
  const [{ outputFiles }] = await Promise.all([
    build({
      ...options,
      entryPoints,
      define: { 'process.env.MUXCREW_BUILT_AT': '"0"' },
      mainFields: ['module', 'main'],
      write: false,
      plugins: [staticJiti],
    }),
    build({
      absWorkingDir: options.absWorkingDir,
      entryPoints: ['src/system/remote/install-worker.ts'],
      outfile: join(options.outdir, 'install-worker.cjs'),
      bundle: true,
      platform: 'node',
      target: 'node8',
      minify: true,
    }),
  ]);
  return Object.fromEntries(outputFiles.map(({ path, text }) => [join('dist', relative(options.outdir, path)), text]));
}

/** Writes all that another host needs as one file. The same sources give the same bytes, whenever they are built. */
export function packWorker(root, dist, modules, builtAt) {
  const read = (...parts) => readFileSync(join(...parts), 'utf8');
  const { name, version, type } = JSON.parse(read(root, 'package.json'));
  const files = { ...modules, 'package.json': JSON.stringify({ name, version, type }) };
  for (const one of SHARED) files[`dist/${one}`] = read(dist, one).replaceAll(builtAt, '0');
  for (const one of readdirSync(join(root, 'config'), { recursive: true }))
    if (statSync(join(root, 'config', one)).isFile() && !one.includes('__pycache__'))
      files[`config/${one}`] = read(root, 'config', one);
  writeFileSync(join(dist, 'worker.json.gz'), gzipSync(JSON.stringify(files, Object.keys(files).sort())));
}
