import type { AgentContext } from '../../core/agent-context.ts';
import { defaultModelOf } from '../../core/spend/engine-state.ts';
import { pricesIn } from '../../core/spend/price-list.ts';
import { howToPrice, priceOf } from '../../engines/price.ts';
import { TIERS, type TierChoice } from '../../engines/tiers.ts';
import type { Agent } from '../../knowledge/agents/agents.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Environment } from '../../system/process/environment.ts';
import { chooseEngine, type EngineChoice, requireAbility } from './engine-choice.ts';
import { modelOfTier } from './tiers.ts';

export interface Wishes {
  engine?: string;
  model?: string;
  tier?: TierChoice;
  plans: boolean;
  hasImages: boolean;
  hasBudget: boolean;
}

export interface AgentChoice extends EngineChoice {
  model: string | null;
  tier: TierChoice | null;
}

/** Who will do a job. Whatever they could not do is refused here, before any work. */
export async function chooseAgent(context: AgentContext, wishes: Wishes, env: Environment): Promise<AgentChoice> {
  const { model: wanted, tier = null } = wishes;
  const choice = await chooseEngine(context, wishes.engine, env);
  const { engine, fault } = choice;
  if (wishes.plans) requireAbility(engine, 'plan');
  if (wishes.hasImages) requireAbility(engine, 'images');
  if (fault || context.clis.isFromMemory) return { ...choice, model: wanted ?? null, tier };

  const model = tier ? null : ((await context.clis.chooseModel(engine, wanted, env)) ?? null);
  const possible: (string | undefined)[] = tier ? [] : [model ?? undefined];
  for (const one of TIERS)
    if (tier === 'auto' || tier === one) possible.push(await modelOfTier(context, engine, one, env));
  if (wishes.hasBudget && !engine.can.reportCost) {
    const prices = await pricesIn(context);
    const usual = await defaultModelOf(context.store.db, engine);
    const unpriced = possible.map((one) => one ?? usual).find((one) => one && !priceOf(prices, one));
    if (unpriced) {
      throw new Refusal(
        'conflict',
        `${engine.name} reports no cost and ${unpriced} has no price, so a budget would never be reached. ${howToPrice(unpriced)}`,
      );
    }
  }
  return { ...choice, model, tier };
}

export function requireModelOrTier({ model, tier }: { model?: string | null; tier?: string | null }): void {
  if (model && tier) throw new Refusal('invalid', 'A tier stands for a model, so give only one of the two.');
}

/** The model or tier that an agent asks for. A model that its file names for one engine is not tried on another. */
export async function agentsOwnModel(
  context: AgentContext,
  agent: Agent | undefined,
  wanted: string | undefined,
  env: Environment,
) {
  if (!agent?.model) return { choice: agent?.tier && { model: undefined, tier: agent.tier } };
  const { engine } = await chooseEngine(context, wanted, env);
  const owner = agent.modelIsFor ?? agent.engine ?? engine.id;
  if (owner === engine.id) return { choice: { model: agent.model, tier: undefined } };
  return {
    warning: `The agent ${agent.name} names the model ${agent.model}, which is for ${owner}. It does not apply on ${engine.id}.`,
  };
}
