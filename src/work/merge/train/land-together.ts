import type { AgentContext } from '../../../core/agent-context.ts';
import { isDatabaseOutage } from '../../../system/db/errors.ts';
import type { Tx } from '../../../system/db/store.ts';
import { fastForward, flushBranch } from '../../../system/git/merge.ts';
import { hasInHistory } from '../../../system/git/repository.ts';
import { getTask } from '../../jobs/find.ts';
import { checkoutOf, type Task } from '../../jobs/types.ts';
import { noteOnJob, updateJob } from '../../jobs/write.ts';
import type { CheckResult, Checks } from '../../tasks/tables.ts';
import { baseTip } from '../../workspaces/base.ts';
import { requireAllowedByPlugins } from '../land.ts';
import { commitLanding } from '../landing-commit.ts';
import { finishLanding } from '../move-bases.ts';
import { recheckIfChanged } from '../review.ts';
import type { Member } from './gather.ts';

/**
 * Makes a commit for each job, and moves the base once, to the last. Only that one's tree has passed, so the base is
 * never at any other. Whatever goes wrong for one job takes it out of the train, and the rest are looked at anew.
 */
export async function landTogether(
  context: AgentContext,
  members: Member[],
  base: string,
  check: CheckResult,
): Promise<unknown> {
  const commits = await makeCommits(context, members, base);
  const to = commits?.at(-1);
  if (!commits || !to) return;
  const together = { from: base, to };
  const isStored = await changeAll(context, members, (tx, job, index) =>
    updateJob(tx, job, { landing: commits[index], check, checks: { ...job.checks, together } }),
  );
  if (!isStored) return;

  const [{ site }] = members as [Member];
  const branch = checkoutOf(site.job).base;
  // A base that was wound back would still fast-forward, and get back the commits that the person dropped.
  if ((await baseTip(site)) === base) await fastForward(site.repo, branch, to, { parent: base });
  const tip = await baseTip(site);
  if (await hasInHistory(site.repo, tip, to)) {
    await flushBranch(site.repo, branch, base, to);
    const note = `It was checked in a merge train of ${members.length}. The check is in the log of job ${site.job.id}.`;
    return changeAll(context, members, (tx, job, index) => {
      if (index > 0) noteOnJob(tx, job.id, note);
      return finishLanding(tx, job);
    });
  }
  // If the base has stayed, its checkout is in the way. Each job then finds out by itself whether that concerns it.
  const checks = (job: Task): Checks =>
    tip === base ? { results: job.checks.results, isAlone: true } : { ...job.checks, together: undefined };
  return changeAll(context, members, (tx, job) =>
    updateJob(tx, job, { landing: null, status: null, checks: checks(job) }),
  );
}

/** Undefined if something else has to happen first. */
async function makeCommits(context: AgentContext, members: Member[], base: string): Promise<string[] | undefined> {
  const [first, last] = [members[0] as Member, members.at(-1) as Member];
  const commits: string[] = [];
  for (const member of members) {
    const { site, change, tree } = member;
    const parent = commits.at(-1) ?? base;
    try {
      if (await recheckIfChanged(context, site)) return undefined;
      await requireAllowedByPlugins(context, site, change, parent, tree);
      const checkout = { site: first.site, content: { tree: last.tree, base }, isFilled: member !== first };
      const made = await commitLanding(context, site, { change, tree, base: parent }, checkout);
      if (!made) return undefined;
      if ('commit' in made) commits.push(made.commit);
    } catch (error) {
      if (isDatabaseOutage(error)) throw error;
    }
    if ((commits.at(-1) ?? base) !== parent) continue;
    await changeAll(context, [member], (tx, job) =>
      updateJob(tx, job, { status: null, checks: { results: job.checks.results, isAlone: true } }),
    );
    return undefined;
  }
  return commits;
}

/** In one transaction, and only if none of them has moved. */
function changeAll(
  { store }: AgentContext,
  members: Member[],
  change: (tx: Tx, job: Task, index: number) => Promise<unknown>,
) {
  return store.transact(async (tx) => {
    const jobs = await Promise.all(members.map(({ site }) => getTask(tx.db, site.job.id)));
    tx.emit({ jobId: null }, { type: 'merge.due' });
    if (jobs.some((job, index) => job.version !== members[index]?.site.job.version)) return false;
    for (const [index, job] of jobs.entries()) await change(tx, job, index);
    return true;
  });
}
