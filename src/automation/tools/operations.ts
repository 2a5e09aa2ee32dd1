import { z } from 'zod';
import { jsonUpTo, tableUpTo } from '../../core/api/bounded.ts';
import { defineOperation } from '../../core/api/operation.ts';
import { validate } from '../../core/api/server.ts';
import type { SearchContext } from '../../knowledge/search/indexer.ts';
import { Refusal } from '../../lib/refusal.ts';
import { actingTools } from './acting.ts';
import { actorOf, envelope, mayCall, toOperation } from './define.ts';
import { knowledgeTools } from './knowledge.ts';
import { pluginToolsFor } from './plugin-tools.ts';
import { readingTools } from './reading.ts';
import { teamTools } from './teamwork.ts';

const tools = Object.entries({ ...readingTools, ...knowledgeTools, ...actingTools, ...teamTools });

export const toolOperations = {
  ...Object.fromEntries(tools.map(([name, tool]) => [`tools.${name}`, toOperation(name, tool)])),

  'tools.plugin': defineOperation({
    summary: "Call a plugin's tool",
    caller: 'either',
    input: envelope.extend({ name: z.string().max(200), arguments: tableUpTo(1000, jsonUpTo(4_000_000)) }),
    output: z.string(),
    async handle(context: SearchContext, input, caller) {
      const actor = await actorOf(context, caller, input);
      const offered = await pluginToolsFor(context, actor);
      const [, tool] = offered.find(([name, one]) => name === input.name && mayCall(actor, name, one)) ?? [];
      if (!tool)
        throw new Refusal(
          'forbidden',
          `${input.name} is not among your tools. See their list; its plugin may be switched off.`,
        );
      return tool.handle(context, validate(tool.input, input.arguments), actor);
    },
  }),

  'tools.list': defineOperation({
    summary: 'List the tools that the caller has right now, as MCP describes them',
    caller: 'either',
    input: envelope,
    output: z.array(z.object({ name: z.string(), description: z.string(), inputSchema: z.looseObject({}) })),
    async handle(context: SearchContext, input, caller) {
      const actor = await actorOf(context, caller, input);
      return [...tools, ...(await pluginToolsFor(context, actor))]
        .filter(([name, tool]) => mayCall(actor, name, tool))
        .map(([name, { summary, input }]) => ({
          name,
          description: `${summary}.`,
          inputSchema: z.toJSONSchema(input, { io: 'input', target: 'draft-7' }),
        }));
    },
  }),
};
