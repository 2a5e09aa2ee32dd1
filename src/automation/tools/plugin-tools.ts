import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { onlyReads } from '../../work/jobs/types.ts';
import { type Actor, asReference, type Tool } from './define.ts';

type ToolResult = string | { error?: string } | undefined;

/** Named `plugin_NAME_TOOL`, so that none can pass for one of muxcrew's own. */
export async function pluginToolsFor(context: AgentContext, { project }: Actor): Promise<[string, Tool][]> {
  await context.plugins.sync(context, project);
  return context.plugins.working(project).flatMap((plugin) =>
    Object.entries(plugin.offer?.tools ?? {}).map(
      ([name, { description, input = { type: 'object' }, readOnly }]): [string, Tool] => [
        `plugin_${plugin.name}_${name}`.replaceAll('-', '_'),
        {
          summary: description.replace(/\.$/, ''),
          input: z.fromJSONSchema(input) as z.ZodObject,
          acts: !readOnly,
          isOffered: (thread) => readOnly || !thread || !onlyReads(thread),
          async handle(_, given) {
            const result = await plugin.call<ToolResult>(['tools', name, 'run'], [given], project.path);
            if (typeof result === 'object' && result?.error) throw new Refusal('invalid', String(result.error));
            return asReference('result', name, result ?? '');
          },
        },
      ],
    ),
  );
}
