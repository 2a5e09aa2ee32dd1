// The npm scripts that must work on a fresh clone: each installs and builds what it needs, then does its job.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ensureSystemPrograms, provideSshd } from './system-programs.mjs';

const VITEST = 'node_modules/vitest/vitest.mjs';
const TSX = 'node_modules/tsx/dist/cli.mjs';
const TASKS = {
  setup: {},
  demo: { node: ['dist/muxcrew.cjs', 'demo'] },
  test: { node: [VITEST, 'run', '--project=main'] },
  'test:full': { needsRealClis: true, needsHosts: true, node: [VITEST, 'run', '--project=real', '--project=long'] },
  'test:newest': { node: [VITEST, 'run', '--project=real', '/conformance.real', '/sandbox.real', '/self-test.real'] },
  bench: { needsRealClis: true, needsHosts: true, node: [TSX, 'test/bench/main.ts'] },
  freeze: { node: [TSX, 'test/releases/freeze.ts'] },
  chaos: { needsHosts: true, node: [TSX, 'test/chaos/main.ts'] },
};

function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit', ...options });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

/** Installs a folder's packages, unless that was done for this very `listing`. */
function installPackages(folder, command, listing) {
  const wanted = readFileSync(join(folder, listing), 'utf8');
  const stamp = join(folder, 'node_modules', '.installed-from');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  run('npm', [command, '--include=dev', '--no-audit', '--no-fund'], { cwd: folder, stdio: ['ignore', 2, 2] });
  writeFileSync(stamp, wanted);
}

/** Puts the newest release of each CLI beside the pinned ones, and has the tests use those. */
function installNewestClis() {
  const { dependencies, devDependencies } = JSON.parse(readFileSync('test/engines/package.json', 'utf8'));
  const packages = Object.keys({ ...dependencies, ...devDependencies }).map((name) => `${name}@latest`);
  const prefix = resolve('test/engines/node_modules/.newest');
  run('npm', ['install', '--prefix', prefix, '--no-audit', '--no-fund', ...packages], { stdio: ['ignore', 2, 2] });
  run('npm', ['ls', '--prefix', prefix]);
  process.env.MUXCREW_TEST_CLIS = prefix;
}

/** The programs that the full tests drive besides the system's, each with its package on conda-forge. */
const TEST_PROGRAMS = {
  weed: 'seaweedfs',
  python3: 'python',
  poetry: 'poetry',
  'pre-commit': 'pre-commit',
  mise: 'mise',
  direnv: 'direnv',
  just: 'just',
  cargo: 'rust',
  go: 'go-nocgo',
  mvn: 'maven',
  gh: 'gh',
  ntfy: 'ntfy',
  caddy: 'caddy',
  // The usual build brings gigabytes of CUDA.
  ollama: 'ollama=*=cpu*',
  actionlint: 'actionlint',
};

/** Fetches those that are not on the PATH, each into a folder of its own. */
function installTestPrograms(programs) {
  const isInstalled = (program) => !spawnSync(program, ['--help'], { stdio: 'ignore' }).error;
  for (const [program, name] of Object.entries(programs)) {
    const prefix = resolve('test/engines/node_modules/.conda', program);
    // A system's Python often lacks the venv module, and its Maven is often older than 3.9. Its gh is tried as well.
    const mayBeSystems = !['python3', 'mvn', 'gh'].includes(program);
    if (existsSync(join(prefix, 'bin', program)) || (mayBeSystems && isInstalled(program))) continue;
    const conda = ['micromamba', 'mamba', 'conda'].find(isInstalled);
    if (!conda) throw new Error(`The full tests need ${program}. Install micromamba, which fetches it.`);
    run(
      conda,
      ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge', name],
      {
        stdio: ['ignore', 2, 2],
      },
    );
  }
}

const [name, ...args] = process.argv.slice(2);
const task = TASKS[name];
// npm keeps a --yes that comes before "--" for itself, and passes it on as a variable.
const yes = args.includes('--yes') || process.env.npm_config_yes === 'true' || process.env.CI === 'true';

process.chdir(dirname(import.meta.dirname));
try {
  await ensureSystemPrograms({ yes, isFull: task.needsRealClis || name === 'test:newest' });
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
installPackages('.', 'ci', 'package-lock.json');
// The CLIs are pinned to exact versions and bring their own dependencies, so they have no lockfile.
if (task.needsRealClis) installPackages('test/engines', 'install', 'package.json');
if (name === 'test:newest') installNewestClis();
if (name === 'test:full') installTestPrograms(TEST_PROGRAMS);
if (task.needsHosts) {
  provideSshd();
  installTestPrograms({ nomad: 'nomad=1.11.3' });
}
run(process.execPath, ['scripts/build.mjs']);
if (task.node) run(process.execPath, [...task.node, ...args.filter((arg) => arg !== '--yes')]);
