import { and, eq, sql } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import type { RemoteMachine } from '../../core/hosts/remote-machine.ts';
import { subjectOf } from '../../core/runs/queue.ts';
import { acceptRemoteEvent } from '../../core/runs/remote-events.ts';
import { runs } from '../../core/runs/tables.ts';
import { spendEffects } from '../../core/spend/record.ts';
import { parseObject } from '../../lib/text/lines.ts';

/** A run that its job left behind went on spending until its host returned. Nothing else of what it wrote since counts. */
export async function recordLateSpend({ store }: Context, { name, worker }: RemoteMachine): Promise<void> {
  const isDue = and(eq(runs.machine, name), eq(runs.state, 'ended'), sql`${runs.isLeftBehind}`);
  for (const run of await store.db.select().from(runs).where(isDue)) {
    const lines = await worker.call('spendOf', { runId: run.id, offset: run.journalOffset });
    await store.transact(async (tx) => {
      for (const line of lines) {
        const event = await acceptRemoteEvent(tx.db, run, parseObject(line) ?? {});
        if (event?.type !== 'usage') continue;
        tx.append({ ...subjectOf(run), type: event.type, json: JSON.stringify(event) });
        await spendEffects.usage?.(tx, run, event);
      }
      await tx.db.update(runs).set({ isLeftBehind: false }).where(eq(runs.id, run.id));
    });
  }
}
