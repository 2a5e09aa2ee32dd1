// The sandbox on Linux: one bubblewrap for a whole run, whose namespaces each command joins.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { orUndefined } from '../../lib/or-undefined.ts';
import { isInside } from '../home/inside.ts';
import { resolveLinks } from '../home/paths.ts';
import type { Environment } from '../process/environment.ts';
import { placeAt } from './places.ts';
import { findProgram, requireProgram } from './programs.ts';
import type { Container, Place } from './spec.ts';

const ISOLATED = ['--unshare-all', '--unshare-user', '--die-with-parent', '--cap-drop', 'ALL'];
const SYSTEM = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];

/** `parent` starts a program in the user namespace from which commands will enter, if that is not this process's. */
export async function startBubblewrap(places: Place[], env: Environment, parent: string[] = []): Promise<Container> {
  const find = (name: string) => requireProgram(name, env);
  const holder = await startHolder([...ISOLATED, ...SYSTEM, ...mountsFor(places, env)], env, parent);
  const noCapabilities = ['--bounding-set=-all', '--inh-caps=-all'];
  return {
    ...holder,
    enter: [
      ...[find('nsenter'), `--target=${holder.pid}`, '--preserve-credentials', '-U', '-m', '-p', '-n', '-i', '-u'],
      // Any other user loses the namespace's capabilities by starting a program.
      ...[find('setpriv'), '--no-new-privs', '--pdeathsig=KILL', ...(process.getuid?.() === 0 ? noCapabilities : [])],
    ],
  };
}

export function bubblewrapOnce(places: Place[], env: Environment): string[] {
  // bubblewrap cannot hide what has gone since, as a socket may have.
  const lasting = places.flatMap((one): Place[] => {
    if (one.source) return one.path === '/tmp' ? [{ path: one.path, access: 'none' }] : [];
    return orUndefined(() => statSync(one.path))?.isSocket() ? [] : [one];
  });
  return [findProgram('bwrap', env) ?? 'bwrap', ...ISOLATED, ...SYSTEM, ...mountsFor(lasting, {}, true), '--'];
}

/** A mount namespace that differs from this machine's only in these places. An agent CLI runs in it. */
export async function startMasked(masks: Place[], env: Environment) {
  const holder = await startHolder(
    ['--unshare-user', '--die-with-parent', '--dev-bind', '/', '/', ...mountsFor(masks, {})],
    env,
  );
  const enter = [requireProgram('nsenter', env), `--target=${holder.pid}`, '--preserve-credentials', '-U'];
  return {
    close: holder.close,
    asParent: enter,
    enter: (cwd: string) => [...enter, '-m', requireProgram('env', env), '-C', cwd],
  };
}

/** Starts bubblewrap with a process that only waits. That ends when its input closes, as it does when this process dies. */
async function startHolder(flags: string[], env: Environment, parent: string[] = []) {
  const [bash, cat] = [requireProgram('bash', env), requireProgram('cat', env)];
  // As the first process it cannot be killed from inside. With SIGCHLD ignored, it leaves no zombies.
  const wait = [bash, '--norc', '-c', 'trap "" CHLD; echo; exec "$0"', cat];
  const asFirst = flags.includes('--unshare-all') ? ['--as-pid-1'] : [];
  const [program = '', ...args] = [...parent, findProgram('bwrap', env) ?? 'bwrap', ...flags, ...asFirst];
  // Left to map the user itself, bubblewrap adds a second namespace, and from that nobody can join the others.
  const mapping = ['--info-fd', '3', '--userns-block-fd', '4'];
  const child = spawn(program, [...args, ...mapping, '--', ...wait], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe', 'pipe'],
  });
  const [input, output, errors, info, block] = child.stdio as unknown as [
    Writable,
    Readable,
    Readable,
    Readable,
    Writable,
  ];
  for (const stream of [input, block]) stream.on('error', () => {});
  const ended = once(child, 'exit');
  const failure = Promise.all([text(errors), ended]).then(([words]) =>
    Promise.reject(new Error(words.trim() || 'bubblewrap ended without a word.')),
  );
  async function start(): Promise<number> {
    const pid = Number(/"child-pid": (\d+)/.exec(await text(info))?.[1]);
    if (!pid) return failure;
    await mapUser(pid, [...parent, bash], child);
    block.end('\n');
    await once(output, 'data');
    return pid;
  }
  const pid = await Promise.race([start(), failure]);
  return { pid, close: async () => void (await Promise.all([input.end(), ended])) };
}

/** Only a process in the parent namespace may do this. */
async function mapUser(pid: number, [program = '', ...args]: string[], holder: ChildProcess): Promise<void> {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const script = `cd /proc/${pid} && echo deny > setgroups && echo ${uid} ${uid} 1 > uid_map && echo ${gid} ${gid} 1 > gid_map`;
  const child = spawn(program, [...args, '-c', script], { env: {}, stdio: ['ignore', 'ignore', 'pipe'] });
  const [[code], words] = await Promise.all([once(child, 'exit'), text(child.stderr)]);
  if (code === 0) return;
  process.kill(pid, 'SIGKILL');
  holder.kill('SIGKILL');
  throw new Error(`Setting up the uid map failed: ${words.trim()}`);
}

function mountsFor(given: Place[], { HOME }: Environment, hasFreshTmp = false): string[] {
  const home = HOME && existsSync(HOME) ? resolveLinks(HOME) : undefined;
  // A mount on a file is lost when the file is replaced, as logins in the home are. So the home is built anew, without them.
  const isRebuilt = home !== undefined && home !== '/' && placeAt(given, home).access === 'read';
  const places = isRebuilt
    ? [...given.filter(({ path }) => path !== home), { path: home, access: 'read' as const }].sort(
        (a, b) => a.path.length - b.path.length,
      )
    : given;
  const [flags, closed] = [[] as string[], [] as string[]];
  for (const [at, { path, access, source }] of places.entries()) {
    const above = placeAt(places.slice(0, at), path);
    const isShown = access === 'none' ? above.access !== 'none' && !above.source : true;
    const found = orUndefined(() => statSync(source ?? path));
    if (isRebuilt && path === home) {
      flags.push('--tmpfs', home, ...entriesOf(home, places));
      closed.push(home);
    } else if (!found || !isShown || path === '/dev/shm') continue;
    else if (access === 'write') flags.push('--bind-try', source ?? path, path);
    else if (access === 'read') {
      if (source || above.access !== 'read' || isInside(path, '/dev'))
        flags.push('--ro-bind-try', source ?? path, path);
    } else if (isRebuilt && join(path, '..') === home && !found.isDirectory()) continue;
    else if (found.isDirectory()) {
      flags.push('--tmpfs', path);
      if (!hasFreshTmp || path !== '/tmp') closed.push(path);
    } else flags.push('--dev-bind', '/dev/null', path);
  }
  return [...flags, ...closed.flatMap((path) => ['--remount-ro', path])];
}

function entriesOf(folder: string, places: Place[]): string[] {
  return readdirSync(folder)
    .map((name) => join(folder, name))
    .filter((path) => !places.some((one) => one.path === path && one.access === 'none'))
    .flatMap((path) =>
      lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
        ? ['--symlink', readlinkSync(path), path]
        : ['--ro-bind-try', path, path],
    );
}
