import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch } from '../contract.ts';
import { pluginRefusal } from '../describe.ts';

const FOLDERS = ['.opencode/plugin', '.opencode/plugins'];
const CONFIGS = ['opencode.json', 'opencode.jsonc'].flatMap((name) => [name, `.opencode/${name}`]);

/** OpenCode runs a repository's plugins even with OPENCODE_DISABLE_PROJECT_CONFIG and OPENCODE_PURE set. */
export function requireNoPlugins({ cwd, allowsPlugins }: Launch): void {
  const exists = (path: string) => existsSync(join(cwd, path));
  // JSON can spell a key with escapes, so a config that has any is not given the benefit of the doubt.
  const namesPlugins = (path: string) => /"plugins?"\s*:|\\u00/.test(readFileSync(join(cwd, path), 'utf8'));
  const found = FOLDERS.find(exists) ?? CONFIGS.filter(exists).find(namesPlugins);
  if (found && !allowsPlugins)
    throw pluginRefusal(`OpenCode would run the plugins in this repository's ${found} without asking.`);
}
