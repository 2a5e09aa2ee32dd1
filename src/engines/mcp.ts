import type { Environment } from '../system/process/environment.ts';
import type { McpServer } from './setup-types.ts';

/** Fills in variables as `.mcp.json` writes them, with or without a `:-default`. The result may hold keys. */
export function expandServers(
  servers: Record<string, McpServer>,
  env: Environment,
): [name: string, server: McpServer][] {
  const fill = (text: string) =>
    text.replace(
      /\$\{(\w+)(?::-([^}]*))?\}/g,
      (_, name, fallback = '') => (Object.hasOwn(env, name) && env[name]) || fallback,
    );
  // Past the last brace, each opening would send the search to the end in vain.
  const expand = (_key: string, value: unknown) => (typeof value === 'string' ? value.replace(/^.*\}/s, fill) : value);
  return Object.entries(JSON.parse(JSON.stringify(servers), expand));
}
