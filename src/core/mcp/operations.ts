import { z } from 'zod';
import { Refusal } from '../../lib/refusal.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { defineOperation, inputs } from '../api/operation.ts';
import type { Context } from '../context.ts';
import { requireProject } from '../projects/find.ts';
import { MCP_FILE } from '../projects/mcp-file.ts';
import { surveyCommit, surveyFolder } from '../projects/survey.ts';
import { trust } from '../projects/tables.ts';
import { judgeServers } from './trust.ts';

const serverView = z.object({
  name: z.string(),
  definition: z.record(z.string(), z.unknown()),
  digest: z.string(),
  trusted: z.boolean(),
});

/** As a job started now would find them. */
async function serversAround(context: Context, folder: string) {
  const { id, path, inPlace } = await requireProject(context, folder);
  const { mcp } = await (inPlace
    ? surveyFolder(path)
    : surveyCommit({ path, env: context.environments.plain }, 'HEAD'));
  return { projectId: id, faults: mcp.faults, servers: await judgeServers(context.store.db, id, mcp) };
}

export const mcpOperations = {
  'mcp.list': defineOperation({
    summary: "List the MCP servers in a project's committed .mcp.json",
    input: z.strictObject({ folder: inputs.folder }),
    output: z.object({ servers: z.array(serverView), faults: z.array(z.string()) }),
    async handle(context, { folder }) {
      const { servers, faults } = await serversAround(context, folder);
      return { servers, faults };
    },
  }),

  'mcp.trust': defineOperation({
    summary: 'Let agents use one MCP server, as it is defined now',
    input: z.strictObject({ folder: inputs.folder, name: z.string().max(200) }),
    output: serverView,
    async handle(context, { folder, name }) {
      const { projectId, servers, faults } = await serversAround(context, folder);
      const server = servers.find((one) => one.name === name);
      if (!server) {
        const advice = suggest(name, servers, 'If you have just added it, commit the file first.');
        throw new Refusal(
          'missing',
          [`The committed ${MCP_FILE} has no server ${JSON.stringify(name)}. ${advice}`, ...faults].join('\n'),
        );
      }
      await context.store.transact((tx) =>
        tx.db
          .insert(trust)
          .values({ projectId, digest: server.digest, isTrusted: true })
          .onConflictDoUpdate({ target: [trust.projectId, trust.digest], set: { isTrusted: true } }),
      );
      return { ...server, trusted: true };
    },
  }),
};
