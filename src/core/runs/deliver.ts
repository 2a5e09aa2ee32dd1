import { and, eq, not } from 'drizzle-orm';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import type { Context } from '../context.ts';
import { type Machine, MachineAway } from '../hosts/machine.ts';
import { type Command, PROTOCOL_VERSION } from './protocol.ts';
import { isLive } from './queue.ts';
import { commands, runs } from './tables.ts';

/**
 * Returns a function that writes unapplied commands to their runs' inboxes. A new daemon, or a new connection, writes
 * them all again. It waits for no other machine, and `onError` must have it called again.
 */
export function createCommandWriter({ store, hosts }: Context, onError: (error: unknown) => void): () => Promise<void> {
  const inOrder = createKeyedLock();
  const writtenTo = new Map<number, Machine>();
  return async () => {
    const due = await store.db
      .select({
        id: commands.id,
        runId: commands.runId,
        body: commands.body,
        jobId: runs.jobId,
        ownerId: runs.ownerId,
        machine: runs.machine,
      })
      .from(commands)
      .innerJoin(runs, eq(runs.id, commands.runId))
      .where(and(not(commands.isApplied), isLive))
      .orderBy(commands.id);
    const ids = new Set(due.map(({ id }) => id));
    for (const id of writtenTo.keys()) if (!ids.has(id)) writtenTo.delete(id);
    for (const { id, runId, body, jobId, ownerId, machine: name } of due) {
      const machine = hosts.find(name);
      if (!machine || writtenTo.get(id) === machine) continue;
      writtenTo.set(id, machine);
      const command: Command = { ...body, id: String(id), version: PROTOCOL_VERSION };
      inOrder(runId, () => machine.deliver(runId, [command], ownerId ?? jobId)).catch((error) => {
        if (writtenTo.get(id) === machine) writtenTo.delete(id);
        if (!(error instanceof MachineAway)) onError(error);
      });
    }
  };
}
