import { and, eq, not } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { commitTree } from '../../system/git/checkpoints/snapshot.ts';
import { withIdentity } from '../../system/git/commit.ts';
import { isAncestor, treeOf, unmergedFiles } from '../../system/git/repository.ts';
import { git, tryGit } from '../../system/git/run.ts';
import type { Environment } from '../../system/process/environment.ts';
import { startWork } from '../conversations/start-work.ts';
import { landedRange } from '../jobs/diff.ts';
import { briefOf, isCard, selectTasks } from '../jobs/find.ts';
import { baseOf, describePartialLanding, partsOf, prefixOf, repositoryOf, spansRepositories } from '../jobs/parts.ts';
import { loadTaskSite, siteOf, sitesOf, type TaskSite } from '../jobs/site.ts';
import { describeState, ENDED_STATES } from '../jobs/states.ts';
import { errorStatus } from '../jobs/status.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, findCheckout, type Task } from '../jobs/types.ts';
import { moveJob, noteOnJob, unlessMoved } from '../jobs/write.ts';
import { fileJob } from '../tasks/create-with-defaults.ts';
import { baseTip } from '../workspaces/base.ts';
import { freePort } from '../workspaces/port.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';

/** A commit that a job has put on one of its bases. */
interface Landed {
  part: Task;
  commit: string;
  range: [string, string];
}

/** Files a job that takes a landed one back, so that it is checked and lands like any other. Only a conflict needs its agent. */
export async function revertJob(context: AgentContext, landed: Task, env: Environment | undefined): Promise<string> {
  const { id, title, engine } = landed;
  const commits = await findRevertible(context, landed);
  const sites = await sitesOf(context, await siteOf(context, landed));
  for (const site of sites) for (const { commit } of commitsIn(site, commits)) await requireOnBase(site, commit);

  const [old, ...others] = sites as [TaskSite, ...TaskSite[]];
  const names = commits
    .map(({ part, commit }) => `commit ${commit}${spansRepositories(part) ? ` of ${repositoryOf(part)}` : ''}`)
    .join(' and ');
  const wishes = {
    title: `Revert "${title.slice(0, 900)}"`,
    brief: `Take back what ${names} changed, and keep all that came later.`,
    engine,
    check: landed.overrides.check,
    also: others.map(({ repo }) => repo.path),
    backlog: true,
    env,
  };
  const revertId = await fileJob(context, old.project, wishes, {
    base: checkoutOf(old.job).base,
    otherBases: Object.fromEntries(others.map(({ job, repo }) => [repo.path, checkoutOf(job).base])),
    parentId: id,
  });
  const own = await loadTaskSite(context, revertId);
  await ensureWorktree(context, own);

  const conflicts: string[] = [];
  let failure: string | undefined;
  for (const site of await sitesOf(context, own)) {
    const { projectId } = (sites.find(({ repo }) => repo.path === site.repo.path) ?? site).job;
    const inIt = commits.filter(({ part }) => part.projectId === projectId);
    const outcome = await revertIn(site, inIt);
    conflicts.push(...outcome.conflicts.map((path) => prefixOf(site.job) + path));
    failure ??= outcome.failure;
  }
  const port = await freePort(context.store.db);
  await unlessMoved(context, own.job, (tx, now) => {
    noteOnJob(tx, id, `Job ${revertId} reverts this.`);
    if (failure !== undefined)
      return moveJob(tx, now, 'failed', { status: errorStatus(`git could not revert it:\n${failure}`) });
    if (conflicts.length === 0)
      return moveJob(tx, now, 'checking', { summary: `This reverts ${names}.`, port, needsReview: true });
    const unsaid = [`git has reverted what it could. Resolve the conflict markers in: ${conflicts.join(', ')}`];
    return startWork(tx, now, { unsaid, status: { kind: 'resolving-revert' } });
  });
  return revertId;
}

const commitsIn = ({ job }: TaskSite, all: Landed[]) => all.filter(({ part }) => part.projectId === job.projectId);

/** Newest first. */
function landedIn(part: Task): Landed[] {
  const { state, landing, pull } = part;
  const commits = new Set([...(findCheckout(part)?.landed ?? []), ...(state === 'done' && landing ? [landing] : [])]);
  return [...commits].toReversed().flatMap((commit) => {
    const isByPull = pull?.mergedAs ? pull.mergedAs === commit : commit === landing && part.landsBy === 'pr';
    const range = landedRange({ ...part, state: 'done', landing: commit, landsBy: isByPull ? 'pr' : 'merge' });
    return range ? { part, commit, range } : [];
  });
}

async function findRevertible({ store }: AgentContext, job: Task): Promise<Landed[]> {
  const { id, state } = job;
  const commits = partsOf(job).flatMap(landedIn);
  if (commits.length === 0)
    throw new Refusal('conflict', `Job ${id} has not landed. To step back in its worktree: muxcrew undo ${id}`);
  if (!ENDED_STATES.includes(state))
    throw new Refusal(
      'conflict',
      `Job ${id} ${describeState(state)}. ${describePartialLanding(job)} To take that part back, first run: muxcrew cancel ${id}`,
    );
  const earlier = await selectTasks(store.db, and(isCard, eq(jobs.parentId, id), not(jobs.isDiscarded)));
  const last = earlier.at(-1);
  if (!last) return commits;
  // The rest may have landed since a part was taken back.
  const briefs = (await Promise.all(earlier.map((one) => briefOf(store.db, one.id)))).join('\n');
  const rest = commits.filter(({ commit }) => !briefs.includes(commit));
  if (describePartialLanding(job) && rest.length > 0) return rest;
  throw new Refusal(
    'conflict',
    `Job ${id} has a revert already. It is ${last.id}, which ${describeState(last.state)}.`,
  );
}

async function requireOnBase(site: TaskSite, commit: string): Promise<void> {
  const { job, repo } = site;
  const tip = await baseTip(site);
  // After a rebase, the base has the same change under another id.
  const isRemade = async () => (await tryGit(repo, ['cherry', tip, commit, `${commit}^`])).stdout.startsWith('-');
  if (!(await isAncestor(repo, commit, tip)) && !(await isRemade()))
    throw new Refusal(
      'conflict',
      `${baseOf(job)} does not have ${commit.slice(0, 8)}, which job ${job.id} landed. Pull it first, unless you have dropped that commit.`,
    );
}

async function revertIn({ repo, workplace }: TaskSite, commits: Landed[]) {
  const conflicts = new Set<string>();
  for (const { range } of commits) {
    // git reverts nothing more while a file is unmerged. Its markers stay.
    if (conflicts.size > 0) await git(workplace, ['add', '--update']);
    // As one commit with one parent, however it was merged.
    const change = await commitTree(repo, await treeOf(repo, range[1]), [range[0]]);
    const { exitCode, output } = await tryGit(await withIdentity(workplace), ['revert', '--no-commit', change]);
    const unmerged = await unmergedFiles(workplace);
    if (exitCode !== 0 && unmerged.length === 0) return { conflicts: [], failure: output };
    for (const path of unmerged) conflicts.add(path);
  }
  return { conflicts: [...conflicts] };
}
