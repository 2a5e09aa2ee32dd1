// What a merge card says and offers for a job that began from earlier work.
import type { Option } from '../../core/decisions/card.ts';
import { describeSize } from '../../lib/text/quantities.ts';
import { quoteTitle } from '../../lib/text/titles.ts';
import { oneLine } from '../../lib/text/visible.ts';
import type { Tx } from '../../system/db/store.ts';
import { changedFiles, sizeOf } from '../../system/git/diff.ts';
import type { Change } from '../../system/git/fork.ts';
import { branchTip, isAncestor } from '../../system/git/repository.ts';
import { asIfFrom } from '../jobs/diff.ts';
import type { TaskSite } from '../jobs/site.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { moveJob, UNCHECKED, updateCheckout } from '../jobs/write.ts';
import { jobBelow } from './stack.ts';

export const INTO_BRANCH = 'into-branch';

export async function describeStart({ site, from, commit }: Change & { site: TaskSite }) {
  const { job, repo, store } = site;
  const { beginning, base } = checkoutOf(job);
  const [warnings, notes, options]: [string[], string[], Option[]] = [[], [], []];
  const below = await jobBelow(store.db, job);
  if (below) warnings.push(`It builds on ${oneLine(quoteTitle(below))}, and can be merged once that has landed.`);
  if (!beginning) return { warnings, notes, options };

  const { name, branch, isAdopted } = beginning;
  const own = await changedFiles(
    repo,
    await asIfFrom(repo, { from: beginning.fork, commit: beginning.files }, from),
    commit,
  );
  if (branch !== base || isAdopted)
    notes.push(
      own.length > 0
        ? `It holds the work of ${oneLine(name)} too. New in this job: ${describeSize(sizeOf(own))}. See: muxcrew diff ${job.id} --since-start`
        : `All of it is from ${oneLine(name)}.`,
    );
  const tip = branch && branch !== base && (await branchTip(repo, branch));
  if (!tip) return { warnings, notes, options };
  if (tip !== beginning.commit && !(await isAncestor(repo, tip, commit)))
    warnings.push(`${branch} has moved since this job began, and its new commits are not in this change.`);
  if (own.length > 0 && !isAdopted && !job.pull?.isOpen)
    options.push({
      id: INTO_BRANCH,
      label: `Merge into ${branch} instead`,
      description: 'What is new in this job is checked on that branch, and you are asked again',
    });
  return { warnings, notes, options };
}

/** Makes the person's branch the job's base. It then moves as any base does: forward only, after a check and an approval. */
export async function aimAtBranch(tx: Tx, job: Task): Promise<void> {
  const { beginning, baseCommits } = checkoutOf(job);
  if (!beginning?.branch) throw new Error(`Job ${job.id} continues no branch.`);
  const { branch: base, commit } = beginning;
  await updateCheckout(tx, job, {
    base,
    stackedOn: null,
    baseCommits: [...baseCommits, commit],
    beginning: { ...beginning, fork: commit },
  });
  await moveJob(tx, job, 'checking', {
    ...UNCHECKED,
    // Both were about the earlier work too.
    reviewed: null,
    ...(job.message?.by === 'commits' && { message: null }),
    needsReview: true,
    status: { kind: 'new-base', base, news: 'you chose that' },
  });
}
