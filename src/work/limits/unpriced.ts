// A cap cannot count a model that has no price, so the person is asked before more is spent on one.

import { and, eq, gt, inArray, isNotNull, isNull } from 'drizzle-orm';
import type { AgentContext, Gate } from '../../core/agent-context.ts';
import { amount } from '../../core/config/schema.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { type Answer, card } from '../../core/decisions/card.ts';
import type { Hold } from '../../core/runs/hold.ts';
import { runs } from '../../core/runs/tables.ts';
import { pricesIn } from '../../core/spend/price-list.ts';
import { engineStates, ledger, uncountedModels } from '../../core/spend/tables.ts';
import { priceOf } from '../../engines/price.ts';
import { Refusal } from '../../lib/refusal.ts';
import { parseDollars } from '../../lib/text/quantities.ts';
import { DAY_MS } from '../../lib/time/periods.ts';
import type { Db } from '../../system/db/store.ts';
import { budgetsOfRuns } from './job-caps.ts';

const REMEMBERED_MS = 31 * DAY_MS;

/** Holds a run that is under a cap, if its model has lately used tokens at no known cost. */
export const unpricedGate: Gate = async (context, db, queued) => {
  const budgets = await budgetsOfRuns(context, db, queued);
  const holds = new Map<string, Hold>();
  for (const { id, jobId, engine } of queued) {
    const model = engine && budgets.get(jobId)?.length ? await unpricedModelOf(context, db, id, engine) : undefined;
    if (model) holds.set(id, { reason: `${model} has no price, so no cap can count it`, ask: askForPrice(model) });
  }
  return ({ id }) => holds.get(id);
};

async function unpricedModelOf(
  context: AgentContext,
  db: Db,
  runId: string,
  engine: string,
): Promise<string | undefined> {
  const [[run], [state], { tiers, engines }] = await Promise.all([
    db.select({ model: runs.model, tier: runs.tier }).from(runs).where(eq(runs.id, runId)),
    db.select().from(engineStates).where(eq(engineStates.engine, engine)),
    context.config.current(),
  ]);
  const next = run?.model ?? (run?.tier ? tiers?.[engine]?.[run.tier] : state?.defaultModel);
  // A tier that is not in the config gets its model only at the launch. Its earlier runs tell which that is.
  const ofTier = run?.tier ? db.select({ id: runs.id }).from(runs).where(eq(runs.tier, run.tier)) : undefined;
  const isUnknown = and(
    next ? eq(ledger.model, next) : ofTier && inArray(ledger.runId, ofTier),
    eq(ledger.engine, engine),
    gt(ledger.at, new Date(Date.now() - REMEMBERED_MS)),
    ledger.isFinal,
    isNull(ledger.usd),
    isNotNull(ledger.model),
    // A turn that failed at once has used none. An agent that config adds may never tell its tokens.
    engines?.[engine] ? undefined : gt(ledger.outputTokens, 0),
  );
  const [unknown, waived, prices] = await Promise.all([
    db.selectDistinct({ model: ledger.model }).from(ledger).where(isUnknown),
    db.select().from(uncountedModels),
    pricesIn(context),
  ]);
  return unknown
    .flatMap(({ model }) => model ?? [])
    .find((model) => !priceOf(prices, model) && !waived.some((one) => one.model === model));
}

function askForPrice(model: string): Hold['ask'] {
  return {
    subject: model,
    card: card({
      kind: 'price',
      title: `What does ${model} cost?`,
      body: 'It has no price, so your caps cannot count it, and its runs wait.\nIn your own words, give the dollars for a million tokens in and for a million out, like: 2 10',
      freeText: true,
      options: [{ id: 'uncounted', label: 'Go on uncounted', description: 'No cap holds for this model' }],
    }),
  };
}

function priceIn({ note = '' }: Answer) {
  const [input, output, ...rest] = note
    .trim()
    .split(/[,;/]?\s+|[;/]/)
    .map((word) => amount.safeParse(parseDollars(word)).data);
  if (input !== undefined && output !== undefined && rest.length === 0) return { input, output };
  throw new Refusal(
    'invalid',
    'Give two amounts in dollars, for a million tokens in and for a million out, like: 2 10',
  );
}

export const priceDecision: DecisionKind = {
  async verify({ config }, { subject: model }, answer) {
    if (answer.options.length === 0) await config.write(['prices', model], priceIn(answer));
  },

  async apply(tx, { subject: model }, { options }) {
    if (options.length > 0) await tx.db.insert(uncountedModels).values({ model }).onConflictDoNothing();
    tx.emit({ jobId: null }, { type: 'queue.changed' });
  },
};
