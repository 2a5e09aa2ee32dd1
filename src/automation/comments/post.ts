import { newId } from '../../lib/ids.ts';
import { mentionsIn } from '../../lib/markdown/mentions.ts';
import type { Tx } from '../../system/db/store.ts';
import { type Comment, comments } from '../../work/jobs/tables.ts';

export async function postComment(tx: Tx, comment: Pick<Comment, 'jobId' | 'author' | 'by' | 'text'>): Promise<string> {
  const { jobId, author, by, text } = comment;
  const id = newId();
  await tx.db.insert(comments).values({ ...comment, id, isDue: by !== 'muxcrew' && mentionsIn(text).length > 0 });
  tx.emit({ jobId }, { type: 'job.commented', author, by, text });
  return id;
}

export async function postNotice(tx: Tx, jobId: string, text: string): Promise<void> {
  await postComment(tx, { jobId, author: 'muxcrew', by: 'muxcrew', text });
}
