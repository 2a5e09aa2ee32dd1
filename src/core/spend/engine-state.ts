import { eq } from 'drizzle-orm';
import type { Engine } from '../../engines/contract.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { hostOfMachine } from '../hosts/names.ts';
import type { Effects } from '../runs/purpose.ts';
import type { Run } from '../runs/tables.ts';
import { engineStates, type ModelLimit } from './tables.ts';

const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 3_600_000;
/** No allowance lasts longer than a month, so a later reset is a CLI's mistake. */
const LATEST_RESET_MS = 35 * 86_400_000;

type EngineState = typeof engineStates.$inferSelect;

/** Each host has its own login, and so its own limits. */
export const loginOf = ({ engine, machine }: Pick<Run, 'engine' | 'machine'>) =>
  engine && machine ? `${engine}@${hostOfMachine(machine)}` : engine;

export const engineOfLogin = (login: string) => login.replace(/@[^@]*$/, '');

export const engineEffects: Effects = {
  async session(tx, run, { model }) {
    const engine = loginOf(run);
    if (engine && !run.model && typeof model === 'string') await remember(tx, engine, { defaultModel: model });
  },

  // A run hears only of the limits that its own model has.
  async allowance(tx, run, { windows }) {
    const engine = loginOf(run);
    if (!engine || windows.length === 0) return;
    const before = (await stateOf(tx.db, engine))?.allowance?.windows ?? [];
    const merged = new Map([...before, ...windows].map((one) => [one.window, one]));
    await remember(tx, engine, { allowance: { windows: [...merged.values()], seenAt: new Date().toJSON() } });
  },

  async 'runner.ended'(tx, run, { exit }) {
    const engine = loginOf(run);
    if (!engine) return;
    const state = await stateOf(tx.db, engine);
    // One that has ended is kept for its count, until its model works again.
    const limits = (state?.modelLimits ?? []).filter(({ until }) => Date.parse(until) > Date.now() - LONGEST_WAIT_MS);
    if (exit.outcome === 'succeeded') {
      const holds = (one: ModelLimit) => new Date(one.until) > new Date() || !one.choices.includes(choiceOf(run));
      await remember(tx, engine, { strikes: 0, modelLimits: limits.some(holds) ? limits.filter(holds) : null });
    }
    if (exit.outcome !== 'failed' || exit.cause !== 'rate_limit') return;
    const { model, resetsAt } = exit;
    if (!model) return remember(tx, engine, afterRateLimit(state, resetsAt, Date.now(), Math.random()));
    const same = limits.find((one) => one.model === model);
    const before = same && { limitedUntil: new Date(same.until), strikes: same.strikes };
    const { limitedUntil, strikes } = afterRateLimit(before, resetsAt, Date.now(), Math.random());
    const choices = [...new Set([...(same?.choices ?? []), choiceOf(run)])];
    const limit = { ...same, model, until: limitedUntil.toJSON(), strikes, choices };
    await remember(tx, engine, { modelLimits: [...limits.filter((one) => one !== same), limit] });
  },
};

export const choiceOf = ({ model, tier }: Pick<Run, 'model' | 'tier'>) => (tier ? `tier ${tier}` : (model ?? ''));

/** Those that have not reset. */
export function modelLimitsIn(state: EngineState | undefined): ModelLimit[] {
  return (state?.modelLimits ?? []).filter(({ until }) => new Date(until) > new Date());
}

/** The pause that a rate limit begins. `chance`, from 0 to 1, spreads the waits so that no two machines keep step. */
export function afterRateLimit(
  before: Pick<EngineState, 'limitedUntil' | 'strikes'> | undefined,
  resetsAt: string | undefined,
  now: number,
  chance: number,
): { limitedUntil: Date; strikes: number } {
  const pausedUntil = before?.limitedUntil?.getTime() ?? 0;
  const strikes = before?.strikes ?? 0;
  const reset = Date.parse(resetsAt ?? '');
  if (reset > now && reset < now + LATEST_RESET_MS)
    return { limitedUntil: new Date(Math.max(reset, pausedUntil)), strikes };
  // Runs that were at work when the pause began have met the same limit, not a new one.
  if (pausedUntil > now) return { limitedUntil: new Date(pausedUntil), strikes };
  const waitMs = Math.min(FIRST_WAIT_MS * 2 ** strikes, LONGEST_WAIT_MS) * (0.75 + chance / 2);
  return { limitedUntil: new Date(now + waitMs), strikes: strikes + 1 };
}

export async function defaultModelOf(db: Db, engine: Pick<Engine, 'id' | 'defaultModel'>): Promise<string | undefined> {
  return (await stateOf(db, engine.id))?.defaultModel ?? engine.defaultModel;
}

/** What the CLIs last said of their subscriptions' limits, less the windows that have reset since. */
export async function readAllowances(db: Db) {
  const states = await db.select().from(engineStates).orderBy(engineStates.engine);
  return states.flatMap(({ engine, allowance }) =>
    (allowance?.windows ?? [])
      .filter(({ resetsAt }) => !resetsAt || new Date(resetsAt) > new Date())
      .map((window) => ({ engine, ...window, seenAt: allowance?.seenAt ?? '' })),
  );
}

export async function stateOf(db: Db, engine: string): Promise<EngineState | undefined> {
  return (await db.select().from(engineStates).where(eq(engineStates.engine, engine)))[0];
}

export async function remember({ db }: Tx, engine: string, change: Partial<EngineState>): Promise<void> {
  await db
    .insert(engineStates)
    .values({ engine, ...change })
    .onConflictDoUpdate({ target: engineStates.engine, set: change });
}
