// mise and direnv trust a config by its path, so neither would read a worktree's copy of one.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { readIfFile } from '../../lib/read-if-file.ts';
import { messageOf } from '../../lib/refusal.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { withOutsideConfig } from '../sandbox/git/untrusted.ts';
import type { Environment } from './environment.ts';

/** A config may install tools or build a Nix shell. */
const TIMEOUT_MS = 15 * 60_000;
const MISE_CONFIG = /(^|\/)(\.?mise(\.\w+)*\.toml|\.?mise\/(config(\.\w+)*|conf\.d\/[^/]+)\.toml|\.tool-versions)$/;

/** A way into a sandbox. */
export interface Entrance {
  ready: Promise<void>;
  outsideEnv: Environment;
  command(argv: string[]): [string, ...string[]];
  carrying(inside: Environment): Environment;
  environmentFrom(env: Environment): Environment;
}

interface Folder {
  path: string;
  env: Environment;
  sandbox?: Entrance;
}

/**
 * Adds to `env` what the worktree's mise and direnv configs set, if they are the ones that the person trusts in the
 * checkout. As in a shell, a config that fails is reported and stops nothing.
 */
export async function loadToolConfigs(
  checkout: Folder,
  { path, env, sandbox }: Folder,
  warn: (text: string) => void,
): Promise<Environment> {
  let loaded = env;
  for (const [program, load] of Object.entries({ mise: loadMise, direnv: loadDirenv })) {
    if (!env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, program)))) continue;
    try {
      loaded = await load(checkout, { path, env: loaded, sandbox });
    } catch (error) {
      warn(`${program} could not load the project's config. ${messageOf(error)}`);
    }
  }
  return loaded;
}

async function loadMise(checkout: Folder, worktree: Folder): Promise<Environment> {
  const tracked = await run(
    { ...worktree, sandbox: undefined, env: withOutsideConfig(checkout.env, worktree.path) },
    'git',
    ['ls-files', '-z', '--', '*mise*.toml'],
  );
  const configs = [
    ...new Set([...tracked.split('\0'), 'mise.local.toml', '.mise.local.toml', '.tool-versions']),
  ].filter((name) => MISE_CONFIG.test(name) && existsSync(join(worktree.path, name)));
  const trusted: string[] = [];
  for (const name of configs.filter((one) => isUnchanged(one, checkout, worktree))) {
    // mise fails on any config that it does not trust, in that folder or above it.
    const there = { ...checkout, path: dirname(join(checkout.path, name)) };
    const listing = await run(there, 'mise', ['config', 'ls']).catch(() => undefined);
    if (listing !== undefined) trusted.push(join(worktree.path, name));
  }
  if (trusted.length === 0) return worktree.env;
  const paths = [worktree.env.MISE_TRUSTED_CONFIG_PATHS ?? [], trusted].flat().join(delimiter);
  const env: Environment = { ...withoutStateOf('__MISE_', worktree.env), MISE_TRUSTED_CONFIG_PATHS: paths };
  if (trusted.length < configs.length) return env;
  const loaded = { ...env, ...parseObject(await run({ ...worktree, env }, 'mise', ['env', '--json'])) } as Environment;
  // mise puts its Python first, where it would hide the worktree's venv.
  const venv = join(worktree.path, '.venv', 'bin');
  return env.PATH?.startsWith(venv) ? { ...loaded, PATH: [venv, loaded.PATH].join(delimiter) } : loaded;
}

async function loadDirenv(checkout: Folder, worktree: Folder): Promise<Environment> {
  if (!isUnchanged('.envrc', checkout, worktree)) return worktree.env;
  // Before version 2.33 it says "true".
  if (!/^Found RC allowed (0|true)$/m.test(await run(checkout, 'direnv', ['status']))) return worktree.env;
  const clean = { ...worktree, env: withoutStateOf('DIRENV_(DIFF|DIR|FILE|WATCHES)$', worktree.env) };
  // This holds for the file's present content only.
  await run({ path: clean.path, env: clean.sandbox?.outsideEnv ?? clean.env }, 'direnv', ['allow']);
  const changes = Object.entries(parseObject(await run(clean, 'direnv', ['export', 'json'])) ?? {});
  const merged = Object.entries({ ...clean.env, ...Object.fromEntries(changes) });
  return Object.fromEntries(merged.flatMap(([name, value]) => (typeof value === 'string' ? [[name, value]] : [])));
}

/** With its notes on the shell that it last changed, a tool would first put that shell's old values back. */
function withoutStateOf(start: string, env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !new RegExp(`^${start}`).test(name)));
}

function isUnchanged(name: string, ...folders: [Folder, Folder]): boolean {
  const [one, other] = folders.map(({ path }) => readIfFile(join(path, name)));
  return Boolean(one && other && one.equals(other));
}

async function run({ path, env: given, sandbox }: Folder, name: string, words: string[]): Promise<string> {
  await sandbox?.ready;
  const [program = '', ...args] = sandbox?.command([name, ...words]) ?? [name, ...words];
  const env = sandbox?.carrying(sandbox.environmentFrom(given)) ?? given;
  const running = promisify(execFile)(program, args, { cwd: path, env: { ...env, PWD: path }, timeout: TIMEOUT_MS });
  running.child.stdin?.end();
  return (await running).stdout;
}
