import { and, eq, inArray } from 'drizzle-orm';
import { newId } from '../../lib/ids.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { noteOnJob } from '../../work/jobs/write.ts';
import { type Message, messages } from './tables.ts';

export const THE_PERSON = 'the person';

export function messagesOf(db: Db, jobId: string): Promise<Message[]> {
  const stillCounts = and(eq(messages.jobId, jobId), eq(messages.isTakenBack, false));
  return db.select().from(messages).where(stillCounts).orderBy(messages.number);
}

/** It shows in the job's own transcript too. */
export async function addMessage(
  tx: Tx,
  message: Omit<typeof messages.$inferInsert, 'id'> & { id?: string },
): Promise<void> {
  const { jobId, from, to, role, text } = message;
  // Its time is compared with a runner's, and the database may be on another machine.
  const row = { ...message, id: message.id ?? newId(), createdAt: new Date(), isTakenBack: false };
  // An answer has the id of its question, which can be answered anew after an undo.
  await tx.db.insert(messages).values(row).onConflictDoUpdate({ target: messages.id, set: row });
  noteOnJob(tx, jobId, `${from} → ${to ?? role ?? 'all'}: ${shorten(text, 2000)}`);
  tx.emit({ jobId }, { type: 'job.crew' });
}

/** A message from muxcrew itself to one member. */
export function addNotice(tx: Tx, notice: { jobId: string; to?: string; text: string; hops?: number }): Promise<void> {
  return addMessage(tx, { ...notice, kind: 'notice', from: 'muxcrew', state: 'pending' });
}

export async function updateMessages(tx: Tx, some: Message[], change: Partial<Message>): Promise<void> {
  if (some.length === 0) return;
  const ids = some.map(({ id }) => id);
  await tx.db.update(messages).set(change).where(inArray(messages.id, ids));
  for (const one of some) Object.assign(one, change);
  tx.emit({ jobId: some[0]?.jobId ?? null }, { type: 'job.crew' });
}
