import { eq, inArray } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { Environment } from '../../system/process/environment.ts';
import { sayToJob } from '../conversations/resume.ts';
import { lineComments } from '../jobs/tables.ts';
import type { Job } from '../jobs/types.ts';

interface Sending {
  /** On the change as a whole. */
  summary?: string;
  env?: Environment;
  /** Commits together with the message. */
  onSent(tx: Tx, count: number): Promise<void>;
}

/** The line comments that have not been sent. */
export function reviewOf(db: Db, jobId: string) {
  const { id, path, line, isOld, code, text } = lineComments;
  return db
    .select({ id, path, line, isOld, code, text })
    .from(lineComments)
    .where(eq(lineComments.jobId, jobId))
    .orderBy(path, line, lineComments.createdAt);
}

/** Gives the job's line comments to its agent as one message. */
export async function sendReview(context: AgentContext, job: Job, { summary, env, onSent }: Sending): Promise<void> {
  const all = await reviewOf(context.store.db, job.id);
  if (all.length === 0)
    throw new Refusal(
      'missing',
      `Job ${job.id} has no line comments. Add one: muxcrew review add ${job.id} FILE:LINE TEXT`,
    );
  const placeOf = ({ path, line, isOld }: (typeof all)[number]) =>
    `${path}:${line}${isOld ? ' (before your change)' : ''}`;
  const comments = all.map((one) => `${placeOf(one)}: ${one.text}`);
  const text = ['A review of your diff. Deal with each comment.', summary, ...comments].filter(Boolean).join('\n\n');
  const lines = all.map((one) => `${placeOf(one)}: ${one.code}`);
  await sayToJob(context, job, {
    text,
    env,
    quoted: [{ kind: 'lines', name: 'the lines commented on', text: lines.join('\n') }],
    async onSent(tx) {
      const ids = all.map((one) => one.id);
      const sent = await tx.db.delete(lineComments).where(inArray(lineComments.id, ids)).returning();
      if (sent.length < all.length) throw new Refusal('conflict', 'The review was sent or changed meanwhile.');
      tx.emit({ jobId: job.id }, { type: 'review.changed' });
      await onSent(tx, all.length);
    },
  });
}
