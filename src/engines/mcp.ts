import type { Environment } from '../process/environment.ts';
import type { McpServer } from './contract.ts';

/** Fills in variables as `.mcp.json` writes them, with or without a `:-default`. The result may hold keys. */
export function expandServers(
  servers: Record<string, McpServer>,
  env: Environment,
): [name: string, server: McpServer][] {
  const expand = (_key: string, value: unknown) =>
    typeof value === 'string'
      ? value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name, fallback = '') => env[name] || fallback)
      : value;
  return Object.entries(JSON.parse(JSON.stringify(servers), expand));
}
