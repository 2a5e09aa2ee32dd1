import { createJiti } from 'jiti';
import { installed } from '../../install.ts';
import type { Plugin } from './api.ts';

/** Runs a plugin's module, TypeScript or not. */
export async function loadPlugin(entry: string): Promise<Plugin> {
  const jiti = createJiti(entry, {
    alias: { 'muxcrew/plugin': installed('dist', 'plugin.js') },
    fsCache: false,
    interopDefault: false,
  });
  const { default: plugin } = await jiti.import<{ default?: Plugin }>(entry);
  if (!plugin || typeof plugin !== 'object') throw new Error('it needs: export default definePlugin({ ... })');
  return plugin;
}
