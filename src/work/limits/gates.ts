import type { Gate } from '../../core/agent-context.ts';
import type { Hold } from '../../core/runs/hold.ts';
import { isReached } from '../../core/spend/cap-usage.ts';
import { loginOf, modelLimitsIn } from '../../core/spend/engine-state.ts';
import { engineStates } from '../../core/spend/tables.ts';
import { dollars } from '../../lib/text/quantities.ts';
import type { Db } from '../../system/db/store.ts';
import { hostGate } from '../hosts/gate.ts';
import { dependencyGate } from '../tasks/dependencies.ts';
import { askAboutCap } from './budget-decision.ts';
import { budgetsOfRuns } from './job-caps.ts';
import { limitedUntil, modelHold, modelLimitGate } from './model-limits.ts';
import { ALL_ENGINES, pauses } from './tables.ts';
import { unpricedGate } from './unpriced.ts';

const budgetGate: Gate = async (context, db, queued) => {
  const budgets = await budgetsOfRuns(context, db, queued);
  return ({ jobId }) => {
    const cap = budgets.get(jobId)?.find(isReached);
    if (!cap) return undefined;
    const until = cap.liftsAt ? new Date(cap.liftsAt) : null;
    return { reason: `${cap.name} of ${dollars(cap.limitUsd)} is spent`, until, ask: askAboutCap(cap) };
  };
};

const pauseGate: Gate = async (_context, db) => {
  const paused = await readPauses(db);
  return (run) =>
    paused.find(
      ({ engine, model, until }) => engine === null || (engine === (until ? loginOf(run) : run.engine) && !model),
    );
};

/** A gate that asks comes before those that lift by themselves, so that the person can answer while they still hold. */
export const gates = [dependencyGate, budgetGate, unpricedGate, pauseGate, modelLimitGate, hostGate];

/** What the person has paused, then the engines and models that wait out a rate limit. A null engine is all of them. */
export async function readPauses(db: Db): Promise<(Hold & { engine: string | null; model?: string })[]> {
  const byHand = await db.select().from(pauses).orderBy(pauses.engine);
  const states = await db.select().from(engineStates);
  return [
    ...byHand.map(({ engine }) =>
      engine === ALL_ENGINES
        ? { engine: null, reason: 'you paused the queue' }
        : { engine, reason: `you paused ${engine}` },
    ),
    ...states.flatMap(({ engine, limitedUntil: until }) =>
      until && until > new Date() ? { engine, until, reason: `${engine} is rate-limited ${limitedUntil(until)}` } : [],
    ),
    ...states.flatMap((state) =>
      modelLimitsIn(state).map((one) => ({ engine: state.engine, model: one.model, ...modelHold(state.engine, one) })),
    ),
  ];
}
