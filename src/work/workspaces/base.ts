// Where a job stands against its base, which the person may move, rewrite or rename at any time.

import { and, between, eq, isNull, or } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import { forkPoint } from '../../system/git/fork.ts';
import { renamedBranch } from '../../system/git/reflog.ts';
import { branchTip, resolveCommit } from '../../system/git/repository.ts';
import { hasCheckout, selectJobs } from '../jobs/find.ts';
import { partIn } from '../jobs/parts.ts';
import type { Site } from '../jobs/site.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, findCheckout } from '../jobs/types.ts';
import { noteOnJob, updateCheckout } from '../jobs/write.ts';
import { bottomOf, handedIn, jobBelow } from '../starting/stack.ts';
import { checkouts } from './tables.ts';

/** The base's last commit. If the base has been renamed, the jobs that were made from it follow. */
export async function findBaseTip(site: Site): Promise<string | undefined> {
  const { job, repo, store } = site;
  const base = findCheckout(job)?.base;
  if (base === undefined) return undefined;
  // The branch of the job below is wound back while its hooks run, and goes when that job does.
  const below = await jobBelow(store.db, job);
  const tip = (below && handedIn(below)) ?? (await branchTip(repo, base));
  const rename = tip ? undefined : await renamedBranch(repo, base, job.createdAt);
  if (!rename) return tip;
  const renamed = rename.name;
  await store.transact(async (tx) => {
    const which = or(
      eq(jobs.id, job.id),
      and(isNull(jobs.cleanup), between(jobs.createdAt, job.createdAt, rename.before)),
    );
    const hasBase = hasCheckout(and(eq(checkouts.projectId, job.projectId), eq(checkouts.base, base)));
    for (const other of await selectJobs(tx.db, and(which, hasBase))) {
      const { id } = other;
      await updateCheckout(tx, partIn(other, job.projectId), { base: renamed });
      noteOnJob(tx, id, `Its base ${base} has been renamed to ${renamed}.`);
      for (const type of ['job.edited', 'review.changed']) tx.emit({ jobId: id }, { type });
    }
  });
  // The caller's own copy of the job must follow too.
  checkoutOf(job).base = renamed;
  return branchTip(repo, renamed);
}

export async function baseTip(site: Site): Promise<string> {
  const tip = await findBaseTip(site);
  if (tip) return tip;
  const { job, repo } = site;
  throw new Refusal(
    'conflict',
    `The base branch ${checkoutOf(job).base} no longer exists in ${repo.path}. Make it again, then retry.`,
  );
}

/** The commit that a job's settings are read from. It is never one of another job's, which nobody has approved. */
export async function settingsTip(site: Site): Promise<string> {
  return baseTip({ ...site, job: await bottomOf(site.store.db, site.job) });
}

/** The commit that a job's diff starts from: the latest one under `commit` that came from its base, as that is or ever was. */
export async function forkOf(site: Site, commit: string): Promise<string> {
  const { job, repo } = site;
  const base = await findBaseTip(site);
  const checkout = checkoutOf(job);
  const upstream = await resolveCommit(repo, `${checkout.base}@{upstream}`);
  const sources = [checkout.startCommit, ...checkout.baseCommits, job.reviewed?.from, base, upstream];
  const known = sources.filter((one) => typeof one === 'string');
  return (await forkPoint(repo, commit, known)) ?? checkout.startCommit ?? baseTip(site);
}

/** Notes a commit of the base that has come into the job's history, so that it never passes for the job's own. */
export async function noteBaseCommit({ job, store }: Site, commit: string): Promise<void> {
  const { startCommit, baseCommits } = checkoutOf(job);
  if (commit === startCommit || baseCommits.includes(commit)) return;
  await store.transact((tx) => updateCheckout(tx, job, { baseCommits: [...baseCommits, commit] }));
}
