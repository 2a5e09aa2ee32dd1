import { and, eq, inArray } from 'drizzle-orm';
import { findOpen } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import type { Tx } from '../../system/db/store.ts';
import { getAgentJob } from '../../work/jobs/find.ts';
import { moveJob } from '../../work/jobs/write.ts';

/** A chat's questions and plan outlast its turn. It waits while one is open, and is done when none is. */
export async function settleChat(tx: Tx, id: string): Promise<void> {
  const chat = await getAgentJob(tx.db, id);
  if (chat.runId || (chat.state !== 'done' && chat.statusKind !== 'asks-you')) return;
  const [open] = await findOpen(tx.db, and(eq(decisions.jobId, id), inArray(decisions.kind, ['question', 'plan'])));
  if (open) await moveJob(tx, chat, 'waiting', { status: { kind: 'asks-you', decision: open.kind } });
  else if (chat.state !== 'done') await moveJob(tx, chat, 'done', { status: { kind: 'plan-dropped' } });
}
