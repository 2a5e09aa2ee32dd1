import { and, eq, not } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { commitTree } from '../../system/git/checkpoints/snapshot.ts';
import { withIdentity } from '../../system/git/commit.ts';
import { isAncestor, treeOf, unmergedFiles } from '../../system/git/repository.ts';
import { tryGit } from '../../system/git/run.ts';
import type { Environment } from '../../system/process/environment.ts';
import { startWork } from '../conversations/start-work.ts';
import { landedRange } from '../jobs/diff.ts';
import { isCard, selectTasks } from '../jobs/find.ts';
import { loadTaskSite, siteOf } from '../jobs/site.ts';
import { describeState } from '../jobs/states.ts';
import { errorStatus } from '../jobs/status.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { moveJob, noteOnJob, unlessMoved } from '../jobs/write.ts';
import { fileJob } from '../tasks/create-with-defaults.ts';
import { baseTip } from '../workspaces/base.ts';
import { freePort } from '../workspaces/port.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';

/** Files a job that takes a landed one back, so that it is checked and lands like any other. Only a conflict needs its agent. */
export async function revertJob(context: AgentContext, landed: Task, env: Environment | undefined): Promise<string> {
  const { id, title, landing, engine } = landed;
  const range = landedRange(landed);
  if (!range || !landing)
    throw new Refusal('conflict', `Job ${id} has not landed. To step back in its worktree: muxcrew undo ${id}`);
  const [earlier] = await selectTasks(context.store.db, and(isCard, eq(jobs.parentId, id), not(jobs.isDiscarded)));
  if (earlier)
    throw new Refusal(
      'conflict',
      `Job ${id} has a revert already. It is ${earlier.id}, which ${describeState(earlier.state)}.`,
    );
  const old = await siteOf(context, landed);
  const tip = await baseTip(old);
  // After a rebase, the base has the same change under another id.
  const isRemade = async () => (await tryGit(old.repo, ['cherry', tip, landing, `${landing}^`])).stdout.startsWith('-');
  if (!(await isAncestor(old.repo, landing, tip)) && !(await isRemade()))
    throw new Refusal(
      'conflict',
      `${checkoutOf(landed).base} does not have ${landing.slice(0, 8)}, which job ${id} landed. Pull it first, unless you have dropped that commit.`,
    );

  const summary = `This reverts commit ${landing}.`;
  const wishes = {
    title: `Revert "${title.slice(0, 900)}"`,
    brief: `Take back what commit ${landing} changed, and keep all that came later.`,
    engine,
    check: landed.overrides.check,
    backlog: true,
    env,
  };
  const revertId = await fileJob(context, old.project, wishes, { base: checkoutOf(old.job).base, parentId: id });
  const site = await loadTaskSite(context, revertId);
  await ensureWorktree(context, site);
  const { job, repo, workplace } = site;

  // As one commit with one parent, however it was merged.
  const change = await commitTree(repo, await treeOf(repo, range[1]), [range[0]]);
  const { exitCode, output } = await tryGit(await withIdentity(workplace), ['revert', '--no-commit', change]);
  const conflicts = await unmergedFiles(workplace);
  const port = await freePort(context.store.db);
  await unlessMoved(context, job, (tx, now) => {
    noteOnJob(tx, id, `Job ${job.id} reverts this.`);
    if (exitCode === 0) return moveJob(tx, now, 'checking', { summary, port, needsReview: true });
    if (conflicts.length === 0)
      return moveJob(tx, now, 'failed', { status: errorStatus(`git could not revert it:\n${output}`) });
    const unsaid = [`git has reverted what it could. Resolve the conflict markers in: ${conflicts.join(', ')}`];
    return startWork(tx, now, { unsaid, status: { kind: 'resolving-revert' } });
  });
  return job.id;
}
