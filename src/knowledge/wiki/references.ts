import { and, eq, inArray } from 'drizzle-orm';
import type { Db, Tx } from '../../system/db/store.ts';
import type { Reference } from '../agents/quote-outside-text.ts';
import { isKept, pagesWhere, revisionOf } from './find.ts';
import { attachedPages, pages, type WikiPage } from './tables.ts';

/** An agent must know whether a person stands behind what it reads. */
export async function referToPage(db: Db, page: WikiPage): Promise<Reference> {
  const { number, title, text } = await revisionOf(db, page);
  const review =
    page.revision === null ? 'unreviewed: an agent proposed it, and no person has approved it' : 'published';
  return { kind: 'wiki', name: `@${page.name}, revision ${number} (${review})`, text: `# ${title}\n\n${text}` };
}

export function pagesOfJob(db: Db, jobId: string): Promise<WikiPage[]> {
  const attached = db.select({ id: attachedPages.pageId }).from(attachedPages).where(eq(attachedPages.jobId, jobId));
  return pagesWhere(db, and(isKept, inArray(pages.id, attached)));
}

export async function attachPage(tx: Tx, jobId: string, { id: pageId }: WikiPage): Promise<void> {
  await tx.db.insert(attachedPages).values({ jobId, pageId }).onConflictDoNothing();
}

export async function pageOfReport(db: Db, reportId: string): Promise<WikiPage | undefined> {
  return (await pagesWhere(db, eq(pages.reportId, reportId)))[0];
}
