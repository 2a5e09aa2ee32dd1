import type { AgentContext } from '../agent-context.ts';
import type { Prices } from './price.ts';

/** The person's own outrank any plugin's. */
export async function pricesIn(context: AgentContext): Promise<Prices> {
  return { ...(await context.plugins.registry(context)).prices, ...(await context.config.current()).prices };
}
