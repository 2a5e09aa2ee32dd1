// Approved jobs are checked together, on top of each other. Each step works the train out anew from what is stored.
import type { AgentContext } from '../../../core/agent-context.ts';
import type { ShellTask } from '../../../core/runs/protocol.ts';
import { getTask } from '../../jobs/find.ts';
import { siteOf } from '../../jobs/site.ts';
import type { Status } from '../../jobs/status.ts';
import type { Task } from '../../jobs/types.ts';
import { unlessMoved, updateJob } from '../../jobs/write.ts';
import { baseTip } from '../../workspaces/base.ts';
import { checkResult, checkTask, isRed, MERGE_CHECK, PASSED, resultOf } from '../check.ts';
import { candidatesIn, type Member, stack } from './gather.ts';
import { landTogether } from './land-together.ts';

/** Takes a step for the jobs at the front of a project's queue. False if the first of them has to be merged by itself. */
export async function advanceTrain(context: AgentContext, queue: Task[]): Promise<boolean> {
  const candidates = candidatesIn(queue);
  const [first] = candidates;
  if (!first) return false;
  if (candidates.length < 2) return leaveTrain(context, first);
  const own = await siteOf(context, first);
  const base = await baseTip(own);
  const members = await stack(context, candidates, own, base);
  const task = members[0] && checkTask(members[0].site);
  // With no check there is no time to save.
  if (!task || members.length < 2) return leaveTrain(context, first);
  if (!(await showPlaces(context, members))) return true;

  const green = await countGreen(context, members, task, base);
  if (green === undefined) return true;
  if (green < members.length) await singleOut(context, members, green);
  if (green > 0) await landTogether(context, members.slice(0, green), base, checkResult(task, PASSED));
  return true;
}

/** For the last job that is left of one. True if it had a place, which is now cleared. */
async function leaveTrain(context: AgentContext, job: Task): Promise<boolean> {
  if (!job.checks.train && job.statusKind !== 'in-train') return false;
  await unlessMoved(context, job, async (tx, now) => {
    await updateJob(tx, now, { status: null, checks: { results: now.checks.results, isAlone: true } });
    tx.emit({ jobId: job.id }, { type: 'merge.due' });
  });
  return true;
}

/** How many jobs from the front pass together, while one more would fail. Undefined while a check runs. */
async function countGreen(
  context: AgentContext,
  members: Member[],
  task: ShellTask,
  base: string,
): Promise<number | undefined> {
  const [{ site }] = members as [Member];
  let [green, red] = [0, members.length + 1];
  for (let count = members.length; red - green > 1; count = Math.ceil((green + red - 1) / 2)) {
    const { tree } = members[count - 1] as Member;
    const exit = await resultOf(context, site, { purpose: MERGE_CHECK, task, content: { tree, base } });
    if (!exit) return undefined;
    if (isRed(exit)) red = count;
    else green = count;
  }
  return green;
}

/** False if a job has moved meanwhile. Its own event then brings the next step. */
function showPlaces({ store }: AgentContext, members: Member[]): Promise<boolean> {
  const train = members.map(({ site }) => site.job.id);
  return store.transact(async (tx) => {
    for (const [index, { site }] of members.entries()) {
      const job = await getTask(tx.db, site.job.id);
      if (job.version !== site.job.version) return false;
      const status: Status = { kind: 'in-train', place: index + 1, length: train.length };
      const checks = { ...job.checks, train: index === 0 ? train : undefined };
      const isShown = JSON.stringify([job.status, job.checks.train]) === JSON.stringify([status, checks.train]);
      site.job = isShown ? job : await updateJob(tx, job, { status, checks });
      if (!isShown) tx.emit({ jobId: job.id }, { type: 'job.edited' });
    }
    return true;
  });
}

/** The job at fault is next in the queue. By itself it finds its result, and that of its base, and goes back with the reason. */
function singleOut({ store }: AgentContext, members: Member[], index: number): Promise<void> {
  const [first, { site }] = [members[0] as Member, members[index] as Member];
  return store.transact(async (tx) => {
    const job = await getTask(tx.db, site.job.id);
    if (job.version !== site.job.version) return;
    await updateJob(tx, job, { status: null, checks: { results: first.site.job.checks.results, isAlone: true } });
    tx.emit({ jobId: job.id }, { type: 'merge.due' });
  });
}
