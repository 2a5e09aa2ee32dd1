import type { Prices } from '../../engines/price.ts';
import type { AgentContext } from '../agent-context.ts';

/** The person's own outrank any plugin's. */
export async function pricesIn(context: AgentContext): Promise<Prices> {
  return { ...(await context.plugins.registry(context)).prices, ...(await context.config.current()).prices };
}
