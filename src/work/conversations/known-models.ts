import type { AgentContext } from '../../core/agent-context.ts';
import { pricesIn } from '../../core/spend/price-list.ts';
import type { Engine } from '../../engines/contract.ts';
import { withoutDateOrNote } from '../../engines/price.ts';
import { nearestTo } from '../../lib/text/nearest.ts';
import type { Environment } from '../../system/process/environment.ts';

const MOST_NAMED = 6;

const familyOf = (model: string) => /^[a-z]*/i.exec(model)?.[0];

/**
 * The models that an engine is known to take. One CLI lists only aliases and another only its latest, so the priced
 * models of the same family are added. No list is sure to be whole.
 */
export async function knownModels(context: AgentContext, engine: Engine, env: Environment): Promise<string[]> {
  const { fault } = await context.clis.status(engine, env);
  const listed = fault ? [] : (await context.clis.models(engine, env).catch(() => ({ names: [] }))).names;
  // An engine that chooses its model itself has exactly those that it lists.
  if (engine.chooseModel) return listed;
  const own = [...listed, ...(engine.modelAliases ?? []), ...(engine.defaultModel ? [engine.defaultModel] : [])];
  const families = new Set(own.map(familyOf));
  return [...new Set([...own, ...Object.keys(await pricesIn(context)).filter((one) => families.has(familyOf(one)))])];
}

/** Why the engine may not have this model. Undefined if it is known to. */
export async function doubtModel(
  context: AgentContext,
  engine: Engine,
  model: string,
  env: Environment,
): Promise<string | undefined> {
  const known = await knownModels(context, engine, env);
  if (known.includes(model) || known.includes(withoutDateOrNote(model))) return;
  if (engine.chooseModel && (await context.clis.chooseModel(engine, model, env).catch(() => undefined))) return;
  const nearest = nearestTo(model, known);
  const some = `It has ${known.slice(0, MOST_NAMED).join(', ')}${known.length > MOST_NAMED ? ' and more' : ''}.`;
  if (known.length === 0) return `${engine.name} lists no models here, so ${JSON.stringify(model)} cannot be checked.`;
  return `${engine.name} is not known to have a model ${JSON.stringify(model)}. ${nearest ? `Did you mean ${nearest}?` : some}`;
}
