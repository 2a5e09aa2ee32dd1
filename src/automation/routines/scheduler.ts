import { eq, lte, min } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import { startBackgroundTask } from '../../core/background.ts';
import type { Stoppable } from '../../core/context.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { newId } from '../../lib/ids.ts';
import { messageOf } from '../../lib/refusal.ts';
import { nextTime } from '../../lib/time/schedule.ts';
import { lastSeq } from '../../system/db/events.ts';
import type { Tx } from '../../system/db/store.ts';
import { fire } from './fire.ts';
import { updateRoutine } from './save.ts';
import { type Firing, firings, type Routine, routines } from './tables.ts';

/** Timers stand still while a laptop sleeps, so it is the clock that is watched. */
const TICK_MS = 1000;
/** A restart of the daemon misses nothing. */
const GRACE_MS = 5 * 60_000;

export function startScheduler(context: AgentContext): Stoppable {
  const { store, log } = context;
  const onError = (error: unknown) => log.error({ error: messageOf(error) }, 'routines: will try again');
  const firing = createWorker((id: string) => fire(context, id), onError);
  let timer: NodeJS.Timeout | undefined;

  async function pass(): Promise<void> {
    await store.transact(recordDue);
    for (const { id } of await store.db.select().from(firings).where(eq(firings.state, 'due'))) firing.wake(id);
    const [{ at } = {}] = await store.db.select({ at: min(routines.nextAt) }).from(routines);
    clearInterval(timer);
    if (at) timer = setInterval(() => Date.now() >= at.getTime() && clock.wake(), TICK_MS);
  }
  const clock = startBackgroundTask(context, {
    name: 'routines',
    pass,
    wakesOn: ({ type }) => type === 'routine.changed',
  });
  return {
    async stop() {
      await clock.stop();
      clearInterval(timer);
      await firing.stop();
    },
  };
}

/** However many times were missed, they make one row. */
async function recordDue(tx: Tx): Promise<void> {
  const now = new Date();
  for (const routine of await tx.db.select().from(routines).where(lte(routines.nextAt, now))) {
    const dueAt = routine.nextAt ?? now;
    const current = latestWithinGrace(routine, dueAt, now);
    if (!current || dueAt < current) {
      const reason = 'missed, with any times after it: the machine slept or the daemon was off';
      if (routine.catchUp && !current) await addFiring(tx, routine, { dueAt, cause: 'catch-up', state: 'due' });
      else await addFiring(tx, routine, { dueAt, cause: 'schedule', state: 'skipped', reason });
    }
    if (current) await addFiring(tx, routine, { dueAt: current, cause: 'schedule', state: 'due' });
    await updateRoutine(tx.db, routine.id, { nextAt: nextTime(routine, now) });
  }
}

function latestWithinGrace(routine: Routine, dueAt: Date, now: Date): Date | undefined {
  let latest: Date | undefined;
  const from = new Date(Math.max(now.getTime() - GRACE_MS, dueAt.getTime() - 1000));
  for (let time = nextTime(routine, from); time <= now; time = nextTime(routine, time)) latest = time;
  return latest;
}

export async function addFiring(
  tx: Tx,
  routine: Routine,
  firing: Pick<Firing, 'dueAt' | 'cause' | 'state'> & { reason?: string },
): Promise<string> {
  const id = newId();
  await tx.db.insert(firings).values({ ...firing, id, routineId: routine.id, seq: await lastSeq(tx.db) });
  tx.emit({ jobId: null }, { type: 'routine.fired', name: routine.name });
  return id;
}
