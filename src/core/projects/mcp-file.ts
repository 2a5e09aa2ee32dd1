import { z } from 'zod';
import type { McpServer } from '../../engines/setup-types.ts';
import { messageOf } from '../../lib/refusal.ts';
import { decodeText } from '../../lib/text/file.ts';
import { adviceOnStrayMarks } from '../../lib/text/stray-marks.ts';

export const MCP_FILE = '.mcp.json';
const PLAIN_JSON = 'It must be one JSON object, with no comments and no comma before a closing bracket.';
const LIMIT_BYTES = 1024 * 1024;

const table = z.record(z.string(), z.string()).default({});
/** The MCP specification's own name for `http` is "Streamable HTTP". */
const transport = z.preprocess(
  (given) => (/^streamable[-_]?http$/i.test(String(given)) ? 'http' : given),
  z.enum(['http', 'sse']).default('http'),
);
const server = z.union([
  z.object({
    type: z.literal('stdio').default('stdio'),
    command: z.string().min(1),
    args: z.array(z.string()).default([]),
    env: table,
  }),
  z.object({ type: transport, url: z.string().min(1), headers: table }),
]);
const file = z.object({ mcpServers: z.record(z.string(), z.unknown()).default({}) });

/** A project's MCP servers. A fault in one leaves the others, and stops no job. */
export interface DeclaredServers {
  servers: Record<string, McpServer>;
  faults: string[];
}

export function readMcpFile(bytes: Buffer | undefined): DeclaredServers {
  const declared: DeclaredServers = { servers: {}, faults: [] };
  if (!bytes) return declared;
  if (bytes.length > LIMIT_BYTES) return { servers: {}, faults: [`${MCP_FILE} is over the limit of 1 MB.`] };
  let entries: [string, unknown][];
  try {
    entries = Object.entries(file.parse(JSON.parse(decodeText(bytes, MCP_FILE))).mcpServers);
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'it must be an object with "mcpServers"' : messageOf(error);
    const advice = error instanceof SyntaxError ? `. ${adviceOnStrayMarks(bytes.toString()) ?? PLAIN_JSON}` : '';
    return { servers: {}, faults: [`${MCP_FILE} cannot be read: ${cause}${advice}`] };
  }
  for (const [name, given] of entries) {
    const { data } = server.safeParse(given);
    if (!/^[a-z\d][\w-]*$/i.test(name))
      declared.faults.push(`${MCP_FILE}: name ${JSON.stringify(name)} with letters, digits, - and _ only.`);
    else if (data) declared.servers[name] = data;
    else
      declared.faults.push(
        `${MCP_FILE}: ${name} needs a "command" or a "url", and only text in its "args", "env" and "headers".`,
      );
  }
  return declared;
}
