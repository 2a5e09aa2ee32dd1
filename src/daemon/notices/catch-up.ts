import { and, eq, gt, inArray, lte } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { lastSeq } from '../../system/db/events.ts';
import { events } from '../../system/db/tables.ts';
import { NEWS_TYPES, noticeOfDecision, noticeOfNews } from './notice.ts';
import type { Recipient } from './recipients.ts';
import { noticeCursors } from './tables.ts';

/**
 * Sends a recipient what is due, and gives the time at which the next decision will be. Decisions have a cursor of
 * their own, so that one which waits holds up no other news.
 */
export async function catchUp(context: Context, { key, waitMs, send }: Recipient): Promise<number | undefined> {
  const { store } = context;
  const [stored] = await store.db.select().from(noticeCursors).where(eq(noticeCursors.target, key));
  const end = await lastSeq(store.db);
  const cursor = { seq: stored?.seq ?? end, decisionSeq: stored?.decisionSeq ?? stored?.seq ?? end };
  const advance = (to: Partial<typeof cursor>) =>
    store.transact(({ db }) =>
      db
        .insert(noticeCursors)
        .values({ target: key, ...Object.assign(cursor, to) })
        .onConflictDoUpdate({ target: noticeCursors.target, set: cursor }),
    );
  const eventsAfter = (seq: number, types: string[]) =>
    store.db
      .select()
      .from(events)
      .where(and(gt(events.seq, seq), lte(events.seq, end), inArray(events.type, types)))
      .orderBy(events.seq);

  for (const { seq, json } of await eventsAfter(cursor.seq, NEWS_TYPES)) {
    const notice = noticeOfNews({ ...JSON.parse(json), seq });
    if (!notice) continue;
    await send(notice);
    await advance({ seq });
  }
  for (const { seq, json } of await eventsAfter(cursor.decisionSeq, ['decision.opened'])) {
    const notice = await noticeOfDecision(context, seq, JSON.parse(json).decisionId);
    if (!notice) continue;
    const dueAt = notice.openedAt + waitMs;
    if (waitMs > 0 && dueAt > Date.now()) {
      await advance({ seq: end, decisionSeq: seq - 1 });
      return dueAt;
    }
    await send(notice);
    await advance({ decisionSeq: seq });
  }
  await advance({ seq: end, decisionSeq: end });
  return undefined;
}
