import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema, type Tool } from '@modelcontextprotocol/sdk/types.js';
import { OWN_SERVER } from '../../engines/policy/tool-list.ts';
import { VERSION } from '../../install.ts';
import { newId } from '../../lib/ids.ts';
import { messageOf } from '../../lib/refusal.ts';
import { isTransient } from './transport.ts';

const RETRY_MS = 250;
/** Just short of the minute after which some CLIs give a call up. */
const PATIENCE_MS = 55_000;

/** Serves the daemon's tools over stdio. It knows none of them: the daemon says what the token may call. */
export async function serveTools(call: (operation: string, input: object) => Promise<unknown>): Promise<void> {
  /** A call keeps its id when it is sent again, so the daemon does it once. */
  async function callPatiently(name: string, input: object, signal: AbortSignal): Promise<unknown> {
    const callId = newId(16);
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(RETRY_MS, undefined, { signal })) {
      try {
        return await call(`tools.${name}`, { ...input, callId });
      } catch (error) {
        if (!isTransient(error)) throw error;
        if (Date.now() > deadline)
          throw new Error(
            "muxcrew's daemon is away, so this may or may not have been done. Look before you try again.",
          );
      }
    }
  }

  const server = new Server({ name: OWN_SERVER, version: VERSION }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, async (_, { signal }) => ({
    tools: (await callPatiently('list', {}, signal)) as Tool[],
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    try {
      // The name becomes part of a route, and must not lead to any other.
      const { name, arguments: given = {} } = params;
      const isPlugins = name.startsWith('plugin_');
      if (!isPlugins && !/^[a-z]+_[a-z_]+$/.test(name)) throw new Error(`There is no tool ${params.name}.`);
      const text = String(
        await callPatiently(isPlugins ? 'plugin' : name, { arguments: given, ...(isPlugins && { name }) }, signal),
      );
      return { content: [{ type: 'text', text }] };
    } catch (error) {
      return { content: [{ type: 'text', text: messageOf(error) }], isError: true };
    }
  });
  process.stdin.on('end', () => process.exit());
  await server.connect(new StdioServerTransport());
}
