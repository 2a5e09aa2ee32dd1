import { and, eq } from 'drizzle-orm';
import type { McpServer } from '../../engines/setup-types.ts';
import { digestOf } from '../../lib/digest.ts';
import type { Db } from '../../system/db/store.ts';
import type { DeclaredServers } from '../projects/mcp-file.ts';
import { trust } from '../projects/tables.ts';

export const digestOfServer = (name: string, definition: McpServer) => digestOf(['mcp', name, definition]);

/** Each server with whether the person trusts it. Trust is for one exact definition. */
export async function judgeServers(db: Db, projectId: string, { servers }: DeclaredServers) {
  if (Object.keys(servers).length === 0) return [];
  const answers = await db
    .select()
    .from(trust)
    .where(and(eq(trust.projectId, projectId), eq(trust.isTrusted, true)));
  return Object.entries(servers).map(([name, definition]) => {
    const digest = digestOfServer(name, definition);
    return { name, definition, digest, trusted: answers.some((answer) => answer.digest === digest) };
  });
}

/** The servers that an agent gets, and what to tell the person about the rest. */
export async function trustedServers(db: Db, projectId: string, declared: DeclaredServers) {
  const judged = await judgeServers(db, projectId, declared);
  const servers: DeclaredServers['servers'] = {};
  const untrusted: string[] = [];
  for (const { name, definition, trusted } of judged) {
    if (trusted) servers[name] = definition;
    else
      untrusted.push(
        `The MCP server ${name} is not trusted as it is now, and was not started. To use it: muxcrew mcp trust ${name}`,
      );
  }
  return { servers, notice: [...declared.faults, ...untrusted].join('\n') };
}
