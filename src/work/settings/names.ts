// The settings that name an engine, a model or an agent. The schema cannot check them: a stored config must still open
// after a plugin or an agent's file is gone. So they are checked when they are saved.
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { readAgents } from '../../knowledge/agents/agents.ts';
import { findIn, requireIn } from '../../knowledge/agents/library.ts';
import { atInput, Refusal } from '../../lib/refusal.ts';
import { suggest } from '../../lib/text/nearest.ts';
import type { Environment } from '../../system/process/environment.ts';
import { chooseEngine, engineById, usableEngines } from '../conversations/engine-choice.ts';
import { doubtModel, knownModels } from '../conversations/known-models.ts';
import { readLayers } from './layers.ts';

export const forceInput = z.boolean().optional().describe('Save a name that is not known, such as that of a new model');

/** Where a name is looked up. With no project, that is the home. */
export interface Scope {
  context: AgentContext;
  project: Project | undefined;
  env?: Environment;
  /** Lets any model through. */
  force?: boolean;
}

/** Who does some work: a routine, a team's member, or a section of the config. */
export interface Worker {
  agent?: string;
  engine?: string;
  model?: string;
}

/**
 * Refuses the first name that stands for nothing, at the input that `inputOf` gives for it. A name that `old` has too
 * is let through, so that one that is gone does not stand in the way of other edits.
 */
export async function requireKnownNames(
  scope: Scope,
  worker: Worker,
  { old = {}, inputOf = String }: { old?: Worker; inputOf?(key: keyof Worker): string } = {},
): Promise<void> {
  const { context, project } = scope;
  const { agent, engine, model } = worker;
  if (engine && engine !== old.engine) await atInput(inputOf('engine'), () => engineById(context, engine));
  if (agent && agent !== old.agent) {
    const agents = await readAgents(context, project?.path);
    const words = `There is no agent ${JSON.stringify(agent)}. ${suggest(agent, agents.items, 'None has been made yet.')}`;
    const isBroken = findIn({ items: agents.faults, faults: [] }, agent);
    await atInput(inputOf('agent'), () => requireIn(agents, 'agent', agent), isBroken ? undefined : words);
  }
  if (!model || scope.force || (model === old.model && engine === old.engine)) return;
  const { engine: chosen, env } = await engineOf(scope, worker);
  const doubt = chosen
    ? await doubtModel(context, chosen, model, env)
    : 'No engine is ready, so a model cannot be checked.';
  // By the input `force`, a client knows that it may offer to save it all the same.
  const fields = { [inputOf('model')]: doubt ?? '', force: 'If the name is right, save it anyway.' };
  if (doubt) throw new Refusal('invalid', `${doubt} If the name is right, add --force.`, fields);
}

/** What a picker offers. `requireKnownNames` takes each of them. */
export async function readChoices(scope: Scope) {
  const { context, project } = scope;
  const [{ engine: usual, env }, agents] = await Promise.all([engineOf(scope, {}), readAgents(context, project?.path)]);
  const engines = (await usableEngines(context, undefined, env)).map(async (engine) => ({
    id: engine.id,
    models: await knownModels(context, engine, env),
  }));
  return {
    engines: await Promise.all(engines),
    usualEngine: usual?.id ?? null,
    agents: agents.items.map(({ name, engine }) => ({ name, engine })),
    hosts: [...context.hosts.added.keys()],
  };
}

/** The engine that a job of this worker would get, if there is one. */
async function engineOf({ context, project, env: sent }: Scope, { engine, agent }: Worker) {
  const env = await context.environments.ofCaller(sent);
  const { own, inherited } = await readLayers(context, project);
  const agentsOwn = agent && findIn(await readAgents(context, project?.path), agent)?.engine;
  const chosen = await chooseEngine(context, engine ?? (agentsOwn || own.engine || inherited.engine), env).catch(
    (error) => {
      if (!(error instanceof Refusal)) throw error;
    },
  );
  return { engine: chosen?.engine, env };
}
