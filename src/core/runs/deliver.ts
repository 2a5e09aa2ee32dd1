import { appendFileSync } from 'node:fs';
import { and, eq, not } from 'drizzle-orm';
import type { Context } from '../context.ts';
import { createRunFolder, filesOf, signalRunner } from './folder.ts';
import { type Command, PROTOCOL_VERSION, WAKE_SIGNAL } from './protocol.ts';
import { isLive } from './queue.ts';
import { commands, runs } from './tables.ts';

/** Returns a function that writes unapplied commands to their runs' inboxes. A new daemon writes them all again. */
export function createCommandWriter({ store, home }: Context): () => Promise<void> {
  let written = new Set<number>();
  return async () => {
    const due = await store.db
      .select({ id: commands.id, runId: commands.runId, body: commands.body })
      .from(commands)
      .innerJoin(runs, eq(runs.id, commands.runId))
      .where(and(not(commands.isApplied), isLive))
      .orderBy(commands.id);
    for (const { id, runId, body } of due.filter((one) => !written.has(one.id))) {
      const command: Command = { ...body, id: String(id), version: PROTOCOL_VERSION };
      createRunFolder(home, runId);
      // The first newline ends any half-written line that a crash left.
      appendFileSync(filesOf(home, runId).inbox, `\n${JSON.stringify(command)}\n`, { mode: 0o600 });
      signalRunner(home, runId, WAKE_SIGNAL);
    }
    written = new Set(due.map(({ id }) => id));
  };
}
