import { join } from 'node:path';
import { execa } from 'execa';
import { Refusal } from '../../lib/refusal.ts';
import type { Home } from '../home/paths.ts';
import { only } from '../process/environment.ts';
import { installCommand } from '../process/install-command.ts';
import { findPostgres } from './binaries.ts';
import { CLUSTER_PORT, CLUSTER_USER, chooseInstall } from './cluster.ts';

/** Writes one consistent snapshot, while the daemon goes on. `url` names an outside database. */
export function dumpDatabase(home: Home, url: string | undefined, file: string): Promise<void> {
  return runClient(home, url, 'pg_dump', ['--format=custom', '--compress=1', '--file', file]);
}

/** Fills an empty database, wholly or not at all. */
export function loadDump(home: Home, url: string | undefined, file: string): Promise<void> {
  return runClient(home, url, 'pg_restore', ['--no-owner', '--no-acl', '--single-transaction', file]);
}

async function runClient(home: Home, url: string | undefined, name: string, args: string[]): Promise<void> {
  const { address, password } = url ? withoutPassword(url) : { address: privateAddress(home), password: '' };
  // A client reads servers that are older than itself, and no newer ones.
  const newest = async () => (await findPostgres(process.env)).sort((a, b) => b.major - a.major)[0];
  const install = await (url ? newest() : chooseInstall(home));
  const env = { ...only(process.env, ['PATH', 'HOME']), PGPASSWORD: password };
  const program = install ? join(install.folder, name) : name;
  const result = await execa(program, ['--no-password', '--dbname', address, ...args], {
    env,
    extendEnv: false,
    reject: false,
  });
  if (result.code === 'ENOENT')
    throw new Refusal('unavailable', `${name} is not installed. Run: ${installCommand('postgres')}`);
  if (result.failed) throw new Refusal('unavailable', result.stderr || `${name} was ended by ${result.signal}.`);
}

function privateAddress(home: Home): string {
  return `host=${home.sockets} port=${CLUSTER_PORT} user=${CLUSTER_USER} dbname=postgres`;
}

/** Any user of the machine can read a process's arguments. */
function withoutPassword(url: string) {
  const address = new URL(url);
  const password = decodeURIComponent(address.password);
  address.password = '';
  return { address: address.href, password };
}
