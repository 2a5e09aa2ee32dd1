import { isDeepStrictEqual } from 'node:util';
import { and, eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { bases } from '../../core/projects/tables.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Checkout } from '../../system/git/run.ts';
import { countAgainstUpstream, fetchInBackground, upstreamOf } from '../../system/git/upstream.ts';
import { hasCheckout, selectTasks } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { checkouts } from '../workspaces/tables.ts';

export interface Base {
  projectId: string;
  branch: string;
  repo: Checkout;
}

export const isBase = ({ projectId, branch }: Omit<Base, 'repo'>) =>
  and(eq(bases.projectId, projectId), eq(bases.branch, branch));

/**
 * Stores how far a base is from its upstream, after a fetch if `fetches`. One with no upstream has no row. `isInTouch`
 * says that the remote has just answered, so that an earlier failure is over.
 */
export async function refreshUpstream({ store }: Context, base: Base, fetches: boolean, isInTouch = false) {
  const { projectId, branch, repo } = base;
  const upstream = await upstreamOf(repo, branch);
  const isFetched = upstream !== undefined && upstream.remote !== '.' && fetches;
  const failure = isFetched ? await fetchInBackground(repo, upstream) : undefined;
  const counts = upstream && (await countAgainstUpstream(repo, branch, upstream));
  const [before] = await store.db.select().from(bases).where(isBase(base));
  const earlierFault = (before?.upstream === upstream?.name && !isInTouch && before?.fault) || null;
  const newFault = failure === undefined ? null : shorten(failure, 300);
  const fault = isFetched ? newFault : earlierFault;
  const row = upstream && counts && { projectId, branch, upstream: upstream.name, ...counts, fault };
  if (!isDeepStrictEqual(row, before))
    await store.transact(async (tx) => {
      await tx.db.delete(bases).where(isBase(base));
      if (row) await tx.db.insert(bases).values(row);
      tx.emit({ jobId: null }, { type: 'project.base', branch });
      // Their merge cards show it.
      const inReview = and(
        hasCheckout(and(eq(checkouts.projectId, projectId), eq(checkouts.base, branch))),
        eq(jobs.state, 'review'),
      );
      for (const { id } of await selectTasks(tx.db, inReview)) tx.emit({ jobId: id }, { type: 'review.changed' });
    });
  return { row, upstream };
}
