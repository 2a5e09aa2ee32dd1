import { basename } from 'node:path';
import { and, eq, inArray, isNotNull, sql } from 'drizzle-orm';
import type { Decision } from '../../core/decisions/tables.ts';
import { bases } from '../../core/projects/tables.ts';
import { shorten } from '../../lib/text/clip.ts';
import { plural } from '../../lib/text/quantities.ts';
import { quoteTitle } from '../../lib/text/titles.ts';
import { describeUpstream, isNoteworthy } from '../../lib/text/upstream.ts';
import { oneLine } from '../../lib/text/visible.ts';
import type { Db } from '../../system/db/store.ts';
import { jobs } from '../jobs/tables.ts';
import { tasks } from '../tasks/tables.ts';
import { checkouts } from '../workspaces/tables.ts';

const MOST_CONFLICTS = 3;

const asksToMerge = ({ kind, state }: Decision) => kind === 'merge' && state === 'open';

/** A merge card is fixed when it is opened, while the base, other jobs and the person's own review go on. */
export async function findMergeWarnings(db: Db, decisions: Decision[]): Promise<(decision: Decision) => string[]> {
  const owners = await factsOf(db, decisions.filter(asksToMerge));
  return (decision) => {
    const parts = asksToMerge(decision) ? owners.filter(({ id }) => id === decision.jobId) : [];
    const [job] = parts;
    if (!job) return [];
    const isBaseTold = decision.card.options.some(({ id }) => id === 'resolve');
    const warnings = job.conflicts.slice(0, MOST_CONFLICTS).flatMap(({ jobId, title, base = job.base, files }) => {
      const where = shorten(oneLine(files.join(', ')), 100);
      if (jobId === null) return isBaseTold ? [] : `It has come to conflict with ${base} in ${where}.`;
      return `It conflicts with ${quoteTitle({ title: title ?? jobId })} in ${where}.`;
    });
    for (const { base, worktree, upstream, part } of parts) {
      const place = parts.length > 1 ? `In ${basename(worktree)}, ` : '';
      const before = (part ?? job).reviewed?.base;
      if (before && before !== base) warnings.push(`${place}${before} has been renamed to ${base}, so it lands there.`);
      if (upstream && isNoteworthy(upstream)) warnings.push(`${place}${describeUpstream(upstream)}.`);
    }
    if (job.revertId) warnings.push(`Job ${job.revertId} reverts the part that had landed, which will not land again.`);
    if (job.unsent > 0)
      warnings.push(
        `You have not sent ${plural(job.unsent, 'line comment')} to its agent. "Ask for changes" sends ${job.unsent === 1 ? 'it' : 'them'}.`,
      );
    return warnings;
  };
}

/** A row for each repository of each job, the job's own first. */
async function factsOf(db: Db, about: { jobId: string | null }[]) {
  const ids = about.flatMap(({ jobId }) => jobId ?? []);
  if (ids.length === 0) return [];
  const [{ id }, { base, worktree, part }, { conflicts, reviewed }] = [jobs, checkouts, tasks];
  const unsent = sql<number>`(select count(*)::int from line_comments where job_id = jobs.id)`;
  const revertId = sql<string | null>`(
    select max(revert.id) from jobs as revert
    where revert.parent_id = jobs.id and revert.kind = 'job' and not revert.is_discarded)`;
  return db
    .select({ id, base, worktree, part, conflicts, reviewed, unsent, revertId, upstream: bases })
    .from(jobs)
    .innerJoin(tasks, eq(tasks.id, jobs.id))
    .innerJoin(checkouts, eq(checkouts.workspaceId, jobs.id))
    .leftJoin(bases, and(eq(bases.projectId, checkouts.projectId), eq(bases.branch, base)))
    .where(inArray(id, ids))
    .orderBy(isNotNull(part), worktree);
}
