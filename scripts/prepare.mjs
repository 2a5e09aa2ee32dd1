// npm runs this before it packs or links muxcrew, and when it installs it from git.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// `npm ci` is how the scripts of task.mjs install, and they build for themselves.
if (process.env.npm_command === 'ci') process.exit(0);

// Nothing goes to stdout, where `npm pack` prints the name of its file.
const stdio = ['ignore', 2, 2];
if (!existsSync('node_modules/esbuild')) {
  // A global install passes its own settings down, and they would send the build's tools elsewhere.
  const { npm_config_global, npm_config_prefix, ...env } = process.env;
  const flags = ['--ignore-scripts', '--include=dev', '--global=false', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', ...flags], { env, stdio });
}
execFileSync(process.execPath, ['scripts/build.mjs'], { stdio });
