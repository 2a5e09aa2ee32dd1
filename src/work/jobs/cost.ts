import { eq } from 'drizzle-orm';
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { capView, viewCap } from '../../core/spend/caps.ts';
import { defaultModelOf } from '../../core/spend/engine-state.ts';
import { pricesIn } from '../../core/spend/price-list.ts';
import { ledger } from '../../core/spend/tables.ts';
import { spendTotal, spendView } from '../../core/spend/totals.ts';
import { costAt, priceOf } from '../../engines/price.ts';
import { enginesOf } from '../conversations/engine-choice.ts';
import { budgetsOfJob } from '../limits/job-caps.ts';
import { NO_ENGINE } from './kinds.ts';
import { hasAgent, type Job } from './types.ts';

export const costView = z.object({
  models: z.array(
    z.object({
      model: z.string().nullable(),
      spend: spendView,
      usdOnDefault: z.number().nullable().describe('The price of these tokens on the default model'),
    }),
  ),
  defaultModel: z.string().nullable().describe('What its engine runs when no model is named'),
  caps: z.array(capView),
});

export async function describeCost(context: AgentContext, job: Job): Promise<z.infer<typeof costView>> {
  const { db } = context.store;
  const wanted = hasAgent(job) ? job.engine : NO_ENGINE;
  const engine = (await enginesOf(context)).find(({ id }) => id === wanted) ?? { id: wanted };
  const [models, defaultModel = null, budgets] = await Promise.all([
    db
      .select({ model: ledger.model, spend: spendTotal })
      .from(ledger)
      .where(eq(ledger.jobId, job.id))
      .groupBy(ledger.model)
      .orderBy(ledger.model),
    defaultModelOf(db, engine),
    budgetsOfJob(context, db, job.id),
  ]);
  const price = defaultModel === null ? undefined : priceOf(await pricesIn(context), defaultModel);
  return {
    models: models.map((one) => ({
      ...one,
      usdOnDefault: price && one.model !== null ? costAt(price, one.spend) : null,
    })),
    defaultModel,
    caps: budgets.map(viewCap),
  };
}
