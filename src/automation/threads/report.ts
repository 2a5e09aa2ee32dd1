import { and, eq, inArray } from 'drizzle-orm';
import type { JournalEvent } from '../../core/runs/protocol.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Db } from '../../system/db/store.ts';
import { events } from '../../system/db/tables.ts';

/** How the request to correct an answer begins. */
export const CORRECT_THESE = 'These citations do not hold:';

/** A research's first answer, and under it each follow-up with its own. A corrected answer replaces the faulty one. */
export async function reportOf(db: Db, jobId: string): Promise<string> {
  const rows = await db
    .select({ json: events.json })
    .from(events)
    .where(and(eq(events.jobId, jobId), inArray(events.type, ['message', 'turn.ended'])))
    .orderBy(events.seq);
  const parts: { question: string; answer: string }[] = [];
  let asked: string[] = [];
  for (const { json } of rows) {
    const event: JournalEvent = JSON.parse(json);
    if (event.type === 'message' && event.role === 'user') asked.push(event.text);
    if (event.type !== 'turn.ended' || event.result.outcome !== 'succeeded' || !event.result.text.trim()) continue;
    const own = asked.filter((text) => !text.startsWith(CORRECT_THESE));
    const corrected = own.length === 0 && asked.length > 0 ? parts.pop() : undefined;
    parts.push({ question: corrected?.question ?? own.join(' '), answer: event.result.text.trim() });
    asked = [];
  }
  return parts
    .map(({ question, answer }, index) => (index === 0 ? answer : `${headingFor(question)}\n\n${answer}`))
    .join('\n\n');
}

const headingFor = (question: string) =>
  `## Follow-up${question && `: ${shorten(question.replace(/\s+/g, ' ').trim(), 200)}`}`;
