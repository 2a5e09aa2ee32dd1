import { and, eq, inArray, sql } from 'drizzle-orm';
import type { Decision } from '../../core/decisions/tables.ts';
import { bases } from '../../core/projects/tables.ts';
import { shorten } from '../../lib/text/clip.ts';
import { plural } from '../../lib/text/quantities.ts';
import { quoteTitle } from '../../lib/text/titles.ts';
import { describeUpstream, isNoteworthy } from '../../lib/text/upstream.ts';
import { oneLine } from '../../lib/text/visible.ts';
import type { Db } from '../../system/db/store.ts';
import { isOwnCheckout } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { tasks } from '../tasks/tables.ts';
import { checkouts } from '../workspaces/tables.ts';

const MOST_CONFLICTS = 3;

const asksToMerge = ({ kind, state }: Decision) => kind === 'merge' && state === 'open';

/** A merge card is fixed when it is opened, while the base, other jobs and the person's own review go on. */
export async function findMergeWarnings(db: Db, decisions: Decision[]): Promise<(decision: Decision) => string[]> {
  const owners = await factsOf(db, decisions.filter(asksToMerge));
  return (decision) => {
    const job = asksToMerge(decision) && owners.find(({ id }) => id === decision.jobId);
    if (!job) return [];
    const isBaseTold = decision.card.options.some(({ id }) => id === 'resolve');
    const warnings = job.conflicts.slice(0, MOST_CONFLICTS).flatMap(({ jobId, title, files }) => {
      const where = shorten(oneLine(files.join(', ')), 100);
      if (jobId === null) return isBaseTold ? [] : `It has come to conflict with ${job.base} in ${where}.`;
      return `It conflicts with ${quoteTitle({ title: title ?? jobId })} in ${where}.`;
    });
    const { upstream, reviewed } = job;
    if (reviewed?.base && reviewed.base !== job.base)
      warnings.push(`${reviewed.base} has been renamed to ${job.base}, so it lands there.`);
    if (upstream && isNoteworthy(upstream)) warnings.push(`${describeUpstream(upstream)}.`);
    if (job.unsent > 0)
      warnings.push(
        `You have not sent ${plural(job.unsent, 'line comment')} to its agent. "Ask for changes" sends ${job.unsent === 1 ? 'it' : 'them'}.`,
      );
    return warnings;
  };
}

async function factsOf(db: Db, about: { jobId: string | null }[]) {
  const ids = about.flatMap(({ jobId }) => jobId ?? []);
  if (ids.length === 0) return [];
  const [{ id }, { base }, { conflicts, reviewed }] = [jobs, checkouts, tasks];
  const unsent = sql<number>`(select count(*)::int from line_comments where job_id = jobs.id)`;
  return db
    .select({ id, base, conflicts, reviewed, unsent, upstream: bases })
    .from(jobs)
    .innerJoin(tasks, eq(tasks.id, jobs.id))
    .innerJoin(checkouts, isOwnCheckout)
    .leftJoin(bases, and(eq(bases.projectId, jobs.projectId), eq(bases.branch, base)))
    .where(inArray(id, ids));
}
