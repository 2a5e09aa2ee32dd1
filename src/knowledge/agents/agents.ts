import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { Registry } from '../../engines/plugin-api/registry.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import { Refusal } from '../../lib/refusal.ts';
import { listField, textField } from './front-matter.ts';
import { type Contents, type Entry, findIn, type ItemKind, isSameName, readLibrary, requireIn } from './library.ts';

export const agentView = z.object({
  name: z.string(),
  description: z.string(),
  /** Null for one that is only in the config. */
  path: z.string().nullable(),
  persona: z.string(),
  role: z.string().optional(),
  engine: z.string().optional(),
  model: z.string().optional(),
  /** The engine whose own file names the model. To any other, the name means nothing. */
  modelIsFor: z.string().optional(),
  tier: z.enum(TIER_CHOICES).optional(),
  tools: z.array(z.string()).optional().describe('With none, it has all'),
  deniedTools: z.array(z.string()).optional(),
});
export type Agent = z.infer<typeof agentView>;

export const AGENTS: ItemKind<Agent> = {
  noun: 'agent',
  otherFolders: ['.claude/agents'],
  pattern: '**/*.md',
  fileOf: (name) => `${name}.md`,
  read: toAgent,
};

/** The files' agents, with what the config says of each laid over them. */
export async function readAgents(context: AgentContext, root: string | undefined): Promise<Contents<Agent>> {
  const [contents, home] = await Promise.all([readLibrary(context, AGENTS, root), context.config.current()]);
  for (const [name, settings] of Object.entries(home.agents ?? {})) {
    if (contents.faults.some((fault) => isSameName(fault.name, name))) continue;
    const agent = findIn(contents, name) ?? { name, description: settings.role ?? '', path: null, persona: '' };
    if (!contents.items.includes(agent)) contents.items.push(agent);
    const choosesModel = settings.model ?? settings.tier;
    Object.assign(agent, choosesModel && { model: undefined, modelIsFor: undefined, tier: undefined }, settings);
  }
  contents.items.sort((a, b) => a.name.localeCompare(b.name));
  return contents;
}

export async function requireAgent(context: AgentContext, root: string | undefined, name: string): Promise<Agent> {
  return requireIn(await readAgents(context, root), 'agent', name);
}

function toAgent({ name, description, path, body, fields }: Entry): Agent {
  const [engine, model, named] = ['engine', 'model', 'tier'].map((key) => textField(fields, key));
  const tier = TIER_CHOICES.find((one) => one === named);
  if (named && !tier) throw new Refusal('invalid', `Its tier must be one of: ${TIER_CHOICES.join(', ')}.`);
  // Passed over like any unknown key, these would leave it all tools.
  const nearMiss = ['tool', 'allowedtools', 'disallowedtool'].find((key) => key in fields);
  if (nearMiss) throw new Refusal('invalid', 'Its list of tools must be called tools, or disallowedTools.');
  const owner = new Registry().engines.find(({ ownFolder }) => ownFolder && path.includes(`/${ownFolder}/agents/`));
  return {
    name,
    description,
    path,
    persona: body,
    role: textField(fields, 'role'),
    engine,
    model: model === 'inherit' ? undefined : model,
    modelIsFor: engine ?? owner?.id,
    tier,
    tools: fields.tools === '*' ? undefined : listField(fields, 'tools'),
    deniedTools: listField(fields, 'disallowedtools'),
  };
}
