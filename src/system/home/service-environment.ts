import { existsSync, readFileSync } from 'node:fs';
import { Refusal } from '../../lib/refusal.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { type Environment, OWN_SECRETS, only } from '../process/environment.ts';
import { replaceFile } from './durable.ts';
import type { Home } from './paths.ts';

/** A service gets none of a shell's variables. No model credential is among these, since we store none. */
const CARRIED = ['PATH', 'SHELL', 'LANG', 'LC_ALL', 'TZ', 'TMUX_TMPDIR', ...OWN_SECRETS];

export function readServiceEnvironment({ serviceEnvironment: file }: Home): Environment {
  if (!existsSync(file)) return {};
  const stored = parseObject(new TextDecoder().decode(readFileSync(file)));
  if (stored && Object.values(stored).every((value) => typeof value === 'string')) return stored as Environment;
  throw new Refusal('invalid', `${file} must be a JSON object of texts, such as {"PATH": "/usr/bin"}. Correct it.`);
}

/** The outside database, if there is one. A service's counts for every command, so that none opens another. */
export function databaseUrlOf(home: Home, env: NodeJS.ProcessEnv = process.env): string | undefined {
  return env.MUXCREW_DATABASE_URL || readServiceEnvironment(home).MUXCREW_DATABASE_URL || undefined;
}

/** What the person added to the file stays. */
export function storeServiceEnvironment(home: Home, env: NodeJS.ProcessEnv): void {
  write(home, { ...readServiceEnvironment(home), ...only(env, CARRIED) });
}

export function forgetCarried(home: Home): void {
  const added = Object.entries(readServiceEnvironment(home)).filter(([name]) => !CARRIED.includes(name));
  if (existsSync(home.serviceEnvironment)) write(home, Object.fromEntries(added));
}

function write(home: Home, env: Environment): void {
  replaceFile(home.serviceEnvironment, `${JSON.stringify(env, null, 2)}\n`);
}
