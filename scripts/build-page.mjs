import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build as buildScript } from 'esbuild';
import { build } from 'vite';

/** Everything that the page loads is in `outDir`, and its scripts and styles are there gzipped too. */
export async function buildPage(root, outDir) {
  await build({
    configFile: false,
    root: join(root, 'src/clients/page'),
    logLevel: 'warn',
    // The page's policy allows no data: addresses.
    build: {
      outDir,
      emptyOutDir: true,
      assetsInlineLimit: 0,
      modulePreload: { polyfill: false },
      reportCompressedSize: false,
      // The wiki's editor is over the usual bound, and loads only when a page is edited.
      chunkSizeWarningLimit: 700,
      // Libraries carry directives for React's server, which the page has none of.
      rolldownOptions: { onLog: (level, log, show) => log.code === 'MODULE_LEVEL_DIRECTIVE' || show(level, log) },
    },
  });
  // A browser knows a service worker by its address, so this one has no digest in its name.
  await buildScript({ entryPoints: [join(root, 'src/clients/page/service-worker.ts')], bundle: true, outdir: outDir });
  const assets = join(outDir, 'assets');
  for (const name of readdirSync(assets))
    writeFileSync(join(assets, `${name}.gz`), gzipSync(readFileSync(join(assets, name)), { level: 9 }));
}
