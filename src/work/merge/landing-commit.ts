import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../core/context.ts';
import { readIfFile } from '../../lib/read-if-file.ts';
import { Refusal } from '../../lib/refusal.ts';
import { asWorktree } from '../../system/git/checkpoints/snapshot.ts';
import { commitIndex, signedCommit, signsCommits } from '../../system/git/commit.ts';
import { changedFiles } from '../../system/git/diff.ts';
import type { Change } from '../../system/git/fork.ts';
import { hasHooks, hooksFolder, hooksPath, tryMessage } from '../../system/git/hooks.ts';
import { noteUntrackedAsMade, unstageOthersChanges } from '../../system/git/own-changes.ts';
import { isAncestor, messageOfCommit, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { requireHarmlessNested } from '../../system/git/submodules.ts';
import { findPrivateFolder, privateFolder } from '../../system/git/worktree.ts';
import type { TaskSite } from '../jobs/site.ts';
import { remakeOn } from '../workspaces/bring-base.ts';
import { landingBranch } from '../workspaces/cleanup.ts';
import { setupTask } from '../workspaces/run-spec.ts';
import { withHooks } from '../workspaces/sandbox.ts';
import { MERGE_CHECK, queueCheck } from './check.ts';
import { checkFolder, fillCheckFolder, MERGE_SLOT, setUpCheckout, slotsInUse } from './check-folder.ts';
import { type Content, commitsOf, setupKey, treesIn } from './content.ts';
import { draftMessage } from './message.ts';

/** A job that ended up in one of these folders saves its merge a set-up. */
const SLOTS_LOOKED_AT = 8;

/** Its tree is the change on the base. */
export interface Landing extends Content {
  change: Change;
}

/** `changed` are files that a hook has changed, so that the commit is not what was approved. */
export type Made = { commit: string } | { changed: string[] };

/** The jobs of a train make their commits in one checkout, with the set-up of its last tree. */
interface SharedCheckout {
  /** The job that a set-up runs for. */
  site: TaskSite;
  content: Content;
  /** The commit before this one was made there. */
  isFilled: boolean;
}

/** Makes the commit for the base, with the project's hooks and signing. Undefined if a set-up has to run first. */
export async function commitLanding(
  context: Context,
  given: TaskSite,
  landing: Landing,
  shared?: SharedCheckout,
): Promise<Made | undefined> {
  const { change: _, ...own } = landing;
  const content = shared?.content ?? own;
  const trees = await treesIn(context, given, content);
  const [{ site }] = trees;
  const { job, repo, settings } = site;
  const usesHooks = (await hooksPath(repo)) !== undefined || hasHooks(await hooksFolder(repo, repo));
  if (!usesHooks || !settings.setup) {
    const folder = checkFolder(context, job.projectId, MERGE_SLOT);
    return context.inWorktree(folder.root, async () => {
      const filled = shared?.isFilled && readIfFile(folder.place)?.toString();
      const path =
        filled && findPrivateFolder(filled)
          ? filled
          : (await fillCheckFolder(context, folder, await commitsOf(trees))).path;
      return commitIn(context, site, path, landing);
    });
  }

  for (let slot = MERGE_SLOT; slot < SLOTS_LOOKED_AT; slot++) {
    const folder = checkFolder(context, job.projectId, slot);
    const setUp = () => setUpCheckout(folder, setupKey(trees));
    if (!setUp()) continue;
    const made = await context.inWorktree(folder.root, async () => {
      const path = setUp();
      const isFree = !(await slotsInUse(context.store.db, job.projectId)).includes(slot);
      return path && isFree && findPrivateFolder(path) ? commitIn(context, site, path, landing) : undefined;
    });
    if (made) return made;
  }
  const task = setupTask(site, settings.setup, { file: '', content: '' });
  await queueCheck(context, shared?.site ?? site, { purpose: MERGE_CHECK, task, content });
  return undefined;
}

async function commitIn(
  context: Context,
  site: TaskSite,
  path: string,
  { change, base, tree }: Landing,
): Promise<Made> {
  const { job, repo, settings } = site;
  const worktree = { ...repo, path };
  const timeoutMs = settings.commit_timeout_seconds * 1000;
  const { text } = job.message ?? (await draftMessage(context, site, change));
  const parents = [base];
  if (settings.merge_strategy === 'merge')
    parents.push(
      (await isAncestor(repo, change.from, base)) ? change.commit : await remakeOn(site, change, base, tree),
    );

  // Hooks refuse a detached HEAD, the main branch and names that break the project's rules, but not one like the job's own.
  const branch = `refs/heads/${landingBranch(job)}`;
  await git(worktree, ['update-ref', branch, base]);
  try {
    await git(worktree, ['symbolic-ref', 'HEAD', branch]);
    await git(worktree, ['merge', '--quit']);
    await git(worktree, ['read-tree', '--reset', '-u', '--no-recurse-submodules', tree]);
    if (parents[1]) writeFileSync(join(privateFolder(path), 'MERGE_HEAD'), `${parents[1]}\n`);
    // Without this, git would drop a parent that the other one has in its history.
    if (parents[1]) writeFileSync(join(privateFolder(path), 'MERGE_MODE'), 'no-ff');
    await noteUntrackedAsMade(asWorktree(worktree));
    const { message, exitCode, output, isSigned } = await withHooks(site, path, undefined, async (inside, hooks) => {
      // The person's own text gets what the commit-msg hook adds, as one from their editor would.
      const message = job.message?.committed ?? (await tryMessage(inside, hooks, text, timeoutMs)).message;
      const isSigned = !inside.sandbox || !(await signsCommits(repo));
      return { ...(await commitIndex(inside, { hooks, message, timeoutMs })), message, isSigned };
    });
    const commit = await git(worktree, ['rev-parse', 'HEAD']);
    if (exitCode !== 0) await requireHarmlessNested(worktree).then(() => git(worktree, ['add', '--update']));
    await unstageOthersChanges(asWorktree(worktree), base);
    const changed = (await changedFiles(repo, tree, await git(worktree, ['write-tree']))).map((file) => file.path);
    if (changed.length > 0) return { changed };
    if (exitCode !== 0) throw new Refusal('conflict', `git could not make the commit:\n${output}`);
    if ((await resolveCommit(repo, `${commit}^`)) !== base)
      throw new Refusal('conflict', 'a git hook added a commit, so your approval is void.');
    // A hook that adds to a message has done so already, and one that stages everything has taken the set-up's files too.
    const isAsApproved =
      isSigned && message === (await messageOfCommit(repo, commit)) && tree === (await treeOf(repo, commit));
    return { commit: isAsApproved ? commit : await signedCommit(worktree, { tree, parents, message, timeoutMs }) };
  } finally {
    await git(worktree, ['update-ref', '--no-deref', 'HEAD', base]);
    await git(worktree, ['update-ref', '-d', branch]);
  }
}
