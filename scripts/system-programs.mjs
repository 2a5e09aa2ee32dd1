// Runs before any dependency is installed, so it uses only Node itself.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline/promises';

const { managers, postgresFolders } = JSON.parse(readFileSync(new URL('../config/system.json', import.meta.url)));

const searchPath = () => (process.env.PATH ?? '').split(delimiter);
const isIn = (folders, program) => folders.some((folder) => existsSync(join(folder, program)));

function missingPrograms(isFull) {
  const versioned = postgresFolders
    .filter(({ parent }) => existsSync(parent))
    .flatMap(({ parent, pattern }) =>
      readdirSync(parent)
        .filter((name) => new RegExp(pattern).test(name))
        .map((name) => join(parent, name, 'bin')),
    );
  const onLinux = process.platform === 'linux' ? ['systemd-analyze'] : [];
  const found = {
    git: isIn(searchPath(), 'git'),
    tmux: isIn(searchPath(), 'tmux'),
    bwrap: process.platform !== 'linux' || isIn(searchPath(), 'bwrap'),
    postgres: isIn([...searchPath(), ...versioned], 'initdb'),
    chromium:
      !isFull ||
      Boolean(process.env.CHROMIUM) ||
      ['chromium', 'chromium-browser'].some((name) => isIn(searchPath(), name)),
    ...Object.fromEntries(
      (isFull ? ['gh', 'git-lfs', 'ssh-keygen', 'make', 'cc', 'rg', ...onLinux] : []).map((name) => [
        name,
        isIn(searchPath(), name),
      ]),
    ),
  };
  return Object.keys(found).filter((program) => !found[program]);
}

function commandFor({ needsRoot, refresh, install, packages }, programs) {
  const steps = [refresh, `${install} ${programs.map((program) => packages[program] ?? program).join(' ')}`].filter(
    Boolean,
  );
  return steps.map((step) => (needsRoot && process.getuid() !== 0 ? `sudo ${step}` : step)).join(' && ');
}

async function agrees() {
  if (!process.stdin.isTTY) return false;
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await reader.question('Run that now? [Y/n] ');
  reader.close();
  return /^(y|yes|)$/i.test(answer.trim());
}

/** Makes sure of git, tmux, bubblewrap, the Postgres server and what the full tests drive, or says how to get them. */
export async function ensureSystemPrograms({ yes, isFull }) {
  const missing = missingPrograms(isFull);
  if (missing.length === 0) return;
  const manager = managers.find(({ name }) => isIn(searchPath(), name));
  const commands = (manager ? [manager] : managers).map((one) => commandFor(one, missing));
  console.error(
    `muxcrew needs ${missing.join(' and ')}. To install:\n${commands.map((command) => `  ${command}`).join('\n')}`,
  );
  if (!manager)
    throw new Error('None of these package managers is here. Install the programs your own way, then try again.');
  if (!yes && !(await agrees())) throw new Error('Run that command, or add "-- --yes" to have it run.');
  spawnSync(commands[0], {
    shell: true,
    stdio: ['inherit', 2, 2],
    env: { DEBIAN_FRONTEND: 'noninteractive', ...process.env },
  });
  if (missingPrograms(isFull).length > 0) throw new Error(`Still missing: ${missingPrograms(isFull).join(', ')}.`);
}

/**
 * The folder that holds usr/sbin/sshd for the tests. Where the system has none, Debian's package is unpacked and not
 * installed, since installing it would start a server for the whole network.
 */
export function provideSshd() {
  const folder = join(dirname(import.meta.dirname), 'test/engines/node_modules/.sshd');
  const found = ['/', folder].find((one) => existsSync(join(one, 'usr/sbin/sshd')));
  if (found) return found;
  if (!isIn(searchPath(), 'apt-get'))
    throw new Error('The full tests need /usr/sbin/sshd. Install the OpenSSH server.');
  mkdirSync(dirname(folder), { recursive: true });
  const cwd = mkdtempSync(`${folder}-`);
  const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
  const download = () => {
    const plan = run('apt-get', 'install', '--simulate', '--no-install-recommends', 'openssh-server');
    run('apt-get', 'download', 'openssh-server', ...(plan.match(/(?<=^Inst )lib\S+/gm) ?? []));
  };
  try {
    try {
      download();
    } catch {
      run(...(process.getuid() === 0 ? [] : ['sudo']), 'apt-get', 'update');
      download();
    }
    for (const name of readdirSync(cwd)) run('dpkg', '--extract', name, 'files');
    if (!existsSync(folder)) renameSync(join(cwd, 'files'), folder);
  } finally {
    rmSync(cwd, { recursive: true });
  }
  return folder;
}
