import { eq } from 'drizzle-orm';
import type { Engine } from '../../engines/contract.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { Effects } from '../runs/purpose.ts';
import { engineStates } from './tables.ts';

const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 3_600_000;
/** No allowance lasts longer than a month, so a later reset is a CLI's mistake. */
const LATEST_RESET_MS = 35 * 86_400_000;

type EngineState = typeof engineStates.$inferSelect;

export const engineEffects: Effects = {
  async session(tx, { engine, model: asked }, { model }) {
    if (engine && !asked && typeof model === 'string') await remember(tx, engine, { defaultModel: model });
  },

  async allowance(tx, { engine }, { windows }) {
    if (engine && windows.length > 0)
      await remember(tx, engine, { allowance: { windows, seenAt: new Date().toJSON() } });
  },

  async 'runner.ended'(tx, { engine }, { exit }) {
    if (!engine) return;
    if (exit.outcome === 'succeeded') await remember(tx, engine, { strikes: 0 });
    if (exit.outcome !== 'failed' || exit.cause !== 'rate_limit') return;
    await remember(tx, engine, afterRateLimit(await stateOf(tx.db, engine), exit.resetsAt, Date.now(), Math.random()));
  },
};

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

async function stateOf(db: Db, engine: string): Promise<EngineState | undefined> {
  return (await db.select().from(engineStates).where(eq(engineStates.engine, engine)))[0];
}

async function remember({ db }: Tx, engine: string, change: Partial<EngineState>): Promise<void> {
  await db
    .insert(engineStates)
    .values({ engine, ...change })
    .onConflictDoUpdate({ target: engineStates.engine, set: change });
}
