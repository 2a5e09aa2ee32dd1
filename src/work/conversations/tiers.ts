import { and, desc, eq, isNotNull } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { type Run, runs } from '../../core/runs/tables.ts';
import { defaultModelOf } from '../../core/spend/engine-state.ts';
import type { Engine } from '../../engines/contract.ts';
import { pickTiers, type Tier, type TierModels } from '../../engines/tiers.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import type { Environment } from '../../system/process/environment.ts';
import { briefOf } from '../jobs/find.ts';
import type { AgentJob } from '../jobs/types.ts';
import { plansOf } from './plan-versions.ts';
import { decideTier, RETRY_RULE } from './tier-rules.ts';

/** Settled when a run is queued, so that the person can see the rule before any money is spent. */
export async function modelOfNextRun(db: Db, job: AgentJob): Promise<Pick<Run, 'model' | 'tier' | 'tierRule'>> {
  if (job.tier !== 'auto') return { model: job.model, tier: job.tier, tierRule: null };
  const earlier = await db
    .select({ purpose: runs.purpose, tier: runs.tier, tierRule: runs.tierRule })
    .from(runs)
    .where(and(eq(runs.jobId, job.id), isNotNull(runs.engine)))
    .orderBy(desc(runs.createdAt));
  const [last] = earlier;
  // A retry lasts through its rounds of fixes and its pauses, until a plan gives way to work.
  const isStillRetrying = last?.tierRule === RETRY_RULE && (last.purpose === 'plan') === job.isPlanning;
  const isRetry = job.state === 'failed' || isStillRetrying;
  const hasPlan = (await plansOf(db, job.id)).some(({ approved }) => approved);
  const decided = decideTier({
    failedTier: (isRetry && last?.tier) || null,
    isPlanning: job.isPlanning,
    planTier: hasPlan ? (earlier.find(({ purpose }) => purpose === 'plan')?.tier ?? 'complex') : null,
    brief: await briefOf(db, job.id),
    attachments: job.attachments.length,
  });
  return { model: null, ...decided };
}

/** What an engine's own list of models suggests. */
export async function suggestedTiers({ clis, store }: Context, engine: Engine, env: Environment): Promise<TierModels> {
  const { names, byPrice } = await clis.models(engine, env);
  return pickTiers(names, byPrice, await defaultModelOf(store.db, engine));
}

export async function modelOfTier(context: Context, engine: Engine, tier: Tier, env: Environment): Promise<string> {
  const configured = (await context.config.current()).tiers?.[engine.id]?.[tier];
  const model = configured ?? (await suggestedTiers(context, engine, env))[tier];
  if (model) return model;
  throw new Refusal(
    'conflict',
    `Nothing tells which model of ${engine.name} is the ${tier} tier. Pick one from "muxcrew models ${engine.id}", then: muxcrew config set tiers.${engine.id}.${tier} MODEL`,
  );
}
