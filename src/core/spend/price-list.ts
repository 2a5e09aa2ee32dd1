import type { Prices } from '../../engines/price.ts';
import type { AgentContext } from '../agent-context.ts';

/** The prices of all models. Those in the config override a plugin's. */
export async function pricesIn(context: AgentContext): Promise<Prices> {
  return { ...(await context.plugins.registry(context)).prices, ...(await context.config.current()).prices };
}
