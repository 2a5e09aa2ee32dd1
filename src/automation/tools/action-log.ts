import { and, eq, isNull } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { plural } from '../../lib/text/quantities.ts';
import type { Db } from '../../system/db/store.ts';
import type { Origin } from '../../work/jobs/kinds.ts';
import { noteOnJob } from '../../work/jobs/write.ts';
import { passOf } from '../routines/threads.ts';
import type { Actor } from './define.ts';
import { actions } from './tables.ts';

export interface Action {
  tool: string;
  jobId: string;
  summary: string;
  /** For one that sets a job going: where that job came from. */
  starts?: Origin;
}

/**
 * Logs an action, and then does it. The row comes first and is what a manager's limit counts, so neither calls at the
 * same moment nor a crash get past that. `perform` must be safe to repeat. Gives the job's id.
 */
export async function act(
  context: Context,
  actor: Actor,
  wanted: Action,
  perform: (jobId: string) => Promise<unknown>,
): Promise<string> {
  const { store } = context;
  const { thread, callId: id } = actor;
  const itself = eq(actions.id, id);
  const action = await store.transact(async ({ db }) => {
    const [known] = await db.select().from(actions).where(itself);
    if (known) return known;
    const pass = thread && (await passOf(db, thread.id));
    const refusal =
      thread?.origin === 'routine' && pass && wanted.starts ? await whyNotStart(db, wanted.starts, pass) : null;
    const row = {
      ...wanted,
      id,
      threadId: thread?.id,
      firingId: pass?.firingId,
      isStart: wanted.starts !== undefined,
      refusal,
      isDone: false,
    };
    await db.insert(actions).values(row);
    return row;
  });
  if (action.refusal) throw new Refusal('forbidden', action.refusal);
  if (action.isDone) return action.jobId;

  try {
    await perform(action.jobId);
  } catch (error) {
    if (error instanceof Refusal)
      await store.transact(({ db }) => db.update(actions).set({ refusal: error.message }).where(itself));
    throw error;
  }
  await store.transact(async (tx) => {
    await tx.db.update(actions).set({ isDone: true }).where(itself);
    noteOnJob(tx, action.jobId, `By ${describeActor(actor)}: ${wanted.summary}`);
  });
  return action.jobId;
}

export function describeActor({ thread }: Actor): string {
  return thread ? `the ${thread.kind} ${thread.id}` : 'an agent in your own CLI';
}

async function whyNotStart(
  db: Db,
  origin: Origin,
  { firingId, maxStarts }: Awaited<ReturnType<typeof passOf>>,
): Promise<string | null> {
  if (origin === 'outside')
    return 'This job came from outside, so only the person can start it. Name it under your open points.';
  const started = await db.$count(
    actions,
    and(eq(actions.firingId, firingId ?? ''), eq(actions.isStart, true), isNull(actions.refusal)),
  );
  return started < maxStarts
    ? null
    : `You may start ${plural(maxStarts, 'job')} a pass, and have started ${started}. Leave it in the backlog.`;
}
