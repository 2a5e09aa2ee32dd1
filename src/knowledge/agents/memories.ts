import { and, desc, eq, inArray } from 'drizzle-orm';
import { findPlainSecrets } from '../../lib/secrets/find.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { memories } from './tables.ts';

const LONGEST_MEMORY = 400;
const MOST_KEPT = 20;

/** Latest first. They stay within their project, since one project's code is no business of another's. */
export function memoriesOf(db: Db, projectId: string, agent: string) {
  return db
    .select()
    .from(memories)
    .where(and(eq(memories.projectId, projectId), eq(memories.agent, agent)))
    .orderBy(desc(memories.createdAt));
}

/** One memory for each job, which its latest answer replaces. */
export async function remember(
  tx: Tx,
  job: { id: string; projectId: string; agent: string; title: string; summary: string },
): Promise<void> {
  const { id, projectId, agent, title, summary } = job;
  const text = shorten(`${shorten(title, 100)}: ${summary.slice(0, 2000)}`.replace(/\s+/g, ' '), LONGEST_MEMORY);
  if (findPlainSecrets(text).length > 0) return;
  await tx.db
    .insert(memories)
    .values({ id, projectId, agent, text })
    .onConflictDoUpdate({ target: memories.id, set: { text, createdAt: new Date() } });
  const old = (await memoriesOf(tx.db, projectId, agent)).slice(MOST_KEPT).map((memory) => memory.id);
  if (old.length > 0) await tx.db.delete(memories).where(inArray(memories.id, old));
}
