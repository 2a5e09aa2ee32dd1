import { existsSync, readFileSync } from 'node:fs';
import { parseObject } from '../../lib/text/lines.ts';
import { replaceFile } from '../../system/home/durable.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Environment } from '../../system/process/environment.ts';
import { type PlatformName, TOKENS } from './platforms.ts';

/** Removes the bots' tokens from an environment, so that no child can inherit them. */
export function takeTokens(env: NodeJS.ProcessEnv): Environment {
  const taken: Environment = {};
  for (const name of Object.values(TOKENS).flat()) {
    if (env[name]) taken[name] = env[name];
    delete env[name];
  }
  return taken;
}

/** In the order of `TOKENS`, with the empty string for one that is missing. A variable outranks the file. */
export function tokensOf(home: Home, fromEnv: Environment, platform: PlatformName): string[] {
  const stored = readStored(home);
  return TOKENS[platform].map((name) => String(fromEnv[name] ?? stored[name] ?? '').trim());
}

/** With no tokens, the platform's are removed. */
export function storeTokens(home: Home, platform: PlatformName, tokens: string[]): void {
  const changed = Object.fromEntries(TOKENS[platform].map((name, index) => [name, tokens[index]]));
  replaceFile(home.botTokens, JSON.stringify({ ...readStored(home), ...changed }));
}

function readStored({ botTokens }: Home): Record<string, unknown> {
  return (existsSync(botTokens) && parseObject(readFileSync(botTokens, 'utf8'))) || {};
}
