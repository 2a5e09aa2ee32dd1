import { and, eq } from 'drizzle-orm';
import type { Tx } from '../../system/db/store.ts';
import { card } from '../decisions/card.ts';
import { findOpen, openDecision } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';

export const about = (subject: string) => and(eq(decisions.kind, 'trust'), eq(decisions.subject, subject));

/** Opens a trust decision, unless one is open for the same content. Returns its subject. */
export async function askAboutContent(
  tx: Tx,
  projectId: string,
  jobId: string | null,
  { digest, title, body }: Untrusted,
): Promise<string> {
  const subject = `${projectId} ${digest}`;
  if ((await findOpen(tx.db, about(subject))).length > 0) return subject;
  const question = card({
    kind: 'trust',
    title,
    body,
    owner: { projectId, title: null },
    options: [
      { id: 'trust', label: 'Trust this', key: 'y', role: 'approve' },
      { id: 'ignore', label: 'Do not use it', key: 'n', role: 'deny' },
    ],
  });
  await openDecision(tx, { jobId, subject, card: question });
  return subject;
}

/** Content from a repository that waits for the person's trust. */
export interface Untrusted {
  digest: string;
  title: string;
  body: string;
}
