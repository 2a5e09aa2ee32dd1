import { z } from 'zod';
import { defineOperation } from '../api/operation.ts';
import { actingTools } from './acting.ts';
import { actorOf, envelope, mayCall, toOperation } from './define.ts';
import { knowledgeTools } from './knowledge.ts';
import { readingTools } from './reading.ts';
import { teamTools } from './teamwork.ts';

const tools = Object.entries({ ...readingTools, ...knowledgeTools, ...actingTools, ...teamTools });

export const toolOperations = {
  ...Object.fromEntries(tools.map(([name, tool]) => [`tools.${name}`, toOperation(name, tool)])),

  'tools.list': defineOperation({
    summary: 'List the tools that the caller has right now, as MCP describes them',
    caller: 'either',
    input: envelope,
    output: z.array(z.object({ name: z.string(), description: z.string(), inputSchema: z.looseObject({}) })),
    async handle(context, input, caller) {
      const actor = await actorOf(context, caller, input);
      return tools
        .filter(([name, tool]) => mayCall(actor, name, tool))
        .map(([name, { summary, input }]) => ({
          name,
          description: `${summary}.`,
          inputSchema: z.toJSONSchema(input, { io: 'input', target: 'draft-7' }),
        }));
    },
  }),
};
