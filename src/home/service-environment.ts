import { existsSync, readFileSync } from 'node:fs';
import { type Environment, OWN_SECRETS, only } from '../process/environment.ts';
import { Refusal } from '../refusal.ts';
import { parseObject } from '../text/lines.ts';
import { replaceFile } from './create.ts';
import type { Home } from './paths.ts';

/** A service gets none of a shell's variables. No model credential is among these, since we store none. */
const CARRIED = ['PATH', 'SHELL', 'LANG', 'LC_ALL', 'TZ', 'TMUX_TMPDIR', ...OWN_SECRETS];

export function readServiceEnvironment({ serviceEnvironment: file }: Home): Environment {
  if (!existsSync(file)) return {};
  const stored = parseObject(new TextDecoder().decode(readFileSync(file)));
  if (stored && Object.values(stored).every((value) => typeof value === 'string')) return stored as Environment;
  throw new Refusal('invalid', `${file} must be a JSON object of texts, such as {"PATH": "/usr/bin"}. Correct it.`);
}

/** What the person added to the file stays. */
export function storeServiceEnvironment(home: Home, env: NodeJS.ProcessEnv): void {
  const merged = { ...readServiceEnvironment(home), ...only(env, CARRIED) };
  replaceFile(home.serviceEnvironment, `${JSON.stringify(merged, null, 2)}\n`);
}
