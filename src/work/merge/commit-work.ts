import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { maskSecrets } from '../../lib/secrets/find.ts';
import { shorten } from '../../lib/text/clip.ts';
import { stageChanges } from '../../system/git/checkpoints/checkpoints.ts';
import { asWorktree, leftRef } from '../../system/git/checkpoints/snapshot.ts';
import {
  commitIndex,
  hasIdentity,
  moveHead,
  signCommits,
  signedCommit,
  signsCommits,
  whyNotCommittable,
  withBranchAt,
} from '../../system/git/commit.ts';
import type { Change } from '../../system/git/fork.ts';
import { copiesIn, noteUntrackedAsMade, unstageOthersChanges } from '../../system/git/own-changes.ts';
import { messageOfCommit, treeOf } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { historyHoldsSecrets } from '../../system/git/secrets.ts';
import { syncLocked } from '../hosts/copies.ts';
import { readRecord } from '../hosts/files/record.ts';
import { getTask } from '../jobs/find.ts';
import type { TaskSite } from '../jobs/site.ts';
import { checkoutOf } from '../jobs/types.ts';
import { addWarning, updateJob, warnOnJob } from '../jobs/write.ts';
import type { Message } from '../tasks/tables.ts';
import { forkOf, noteBaseCommit } from '../workspaces/base.ts';
import { withHooks } from '../workspaces/sandbox.ts';
import { gatherWork, type Objection } from './find-work.ts';
import { draftMessage, objectionToMessage } from './message.ts';

/** One formatter's fix can give another something to fix. */
const MOST_ATTEMPTS = 4;

export type Committed =
  | { commit: string; message: Message }
  | Objection
  | { lacks: 'changes'; from: string }
  | { lacks: 'message'; fallback: Message };

/** Commits the job's work on its branch, once the project's hooks have accepted the whole change and its message. */
export function commitWork(context: Context, site: TaskSite, mayAskForMessage: boolean): Promise<Committed> {
  const { job, repo, workplace } = site;
  return context.inWorktree(workplace.path, async (): Promise<Committed> => {
    await syncLocked(context, site, { isAtRest: true });
    const unfinished = readRecord(workplace.path)?.objection ?? (await whyNotCommittable(workplace));
    if (unfinished) return { objection: 'The work cannot be committed', output: unfinished };
    const notes: string[] = [];
    const objection = await gatherWork(site, notes);
    await keepNotes(site, notes);
    if (objection) return objection;

    const commit = await git(workplace, ['rev-parse', 'HEAD']);
    const change = { from: await forkOf(site, commit), commit };
    await noteBaseCommit(site, change.from);
    const { tree, leftOut } = await stage(site, change.from);
    if (leftOut.length > 0) {
      const names = shorten(leftOut.join(', '), 300);
      await warnOnJob(
        context,
        job.id,
        `Left out, since the set-up made them or only git's rules change them: ${names}`,
      );
    }
    if (tree === (await treeOf(repo, change.from))) return { lacks: 'changes', from: change.from };
    const message = await draftMessage(context, site, change);
    if (message.by === 'title' && mayAskForMessage) return { lacks: 'message', fallback: message };
    if (!job.message?.committed && !(await hasIdentity(workplace)))
      await warnOnJob(context, job.id, 'git has no user.name and user.email here, so commits are made as "muxcrew".');
    const withoutSecrets = await withoutSecretHistory(site, change);
    const done = await commitWithFixes(site, withoutSecrets, tree, await maskSecrets(message.text));
    return 'commit' in done ? { commit: done.commit, message: { ...message, committed: done.text } } : done;
  });
}

/** The agent's commits land with a merge commit, and the review shows only their sum. If they hold a secret, they give way to that. */
async function withoutSecretHistory({ job, repo, workplace }: TaskSite, change: Change): Promise<Change> {
  // A pull request gets none of them anyway, and its branch may hold other people's.
  if (change.commit === change.from || job.pull?.isOpen) return change;
  if (!(await historyHoldsSecrets(repo, change, copiesIn(asWorktree(workplace))))) return change;
  await git(repo, ['update-ref', '--create-reflog', leftRef(job.id), change.commit]);
  await moveHead(workplace, change.from);
  return { from: change.from, commit: change.from };
}

/** They outlast this hand-in, since the next one finds nothing amiss. */
async function keepNotes({ job, store }: TaskSite, notes: string[]): Promise<void> {
  if (notes.length === 0) return;
  await store.transact(async (tx) => {
    job.notes = [...new Set([...(await getTask(tx.db, job.id)).notes, ...notes])];
    await updateJob(tx, job, { notes: job.notes });
    for (const note of notes) addWarning(tx, job.id, note);
  });
}

async function stage({ workplace }: TaskSite, from: string) {
  await stageChanges(asWorktree(workplace));
  const leftOut = await unstageOthersChanges(asWorktree(workplace), from);
  return { tree: await git(workplace, ['write-tree']), leftOut };
}

/** Tries again for as long as the hooks fix files, as a person would. */
async function commitWithFixes(
  site: TaskSite,
  change: Change,
  staged: string,
  message: string,
): Promise<Exclude<Committed, { commit: string }> | { commit: string; text: string }> {
  const { repo, workplace } = site;
  let tree = staged;
  for (let attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
    const { made, output } = await tryCommit(site, change, message);
    const [before, committed] = [tree, made && (await treeOf(repo, made))];
    // A hook's caches and logs would stay untracked in a person's checkout too.
    await noteUntrackedAsMade(asWorktree(workplace));
    tree = (await stage(site, change.from)).tree;
    if (tree === (await treeOf(repo, change.from))) return { lacks: 'changes', from: change.from };
    if (tree !== before && tree !== committed) continue;
    if (!made) {
      const isAboutMessage = (await objectionToMessage(site, message)) !== undefined;
      return { objection: 'A git hook rejected the commit', output, isAboutMessage };
    }
    const text = await messageOfCommit(repo, made);
    const last =
      change.commit === change.from && tree === committed ? made : await commitOnTop(site, change, tree, text);
    // The keys that sign are hidden in the sandbox.
    const timeoutMs = site.settings.commit_timeout_seconds * 1000;
    // The work that the job began with may be somebody else's.
    const others = [change.from, checkoutOf(site.job).beginning?.commit ?? change.from];
    const commit = (await signsCommits(repo)) ? await signCommits(repo, others, last, timeoutMs) : last;
    await moveHead(workplace, commit);
    return { commit, text };
  }
  return { objection: 'The work cannot be committed', output: 'A git hook changes files again at every commit.' };
}

/** Makes one commit of the whole change, and leaves the branch where it was. */
async function tryCommit(site: TaskSite, { from, commit }: Change, message: string) {
  const { workplace: worktree, settings } = site;
  return withBranchAt(worktree, from, async () => {
    const timeoutMs = settings.commit_timeout_seconds * 1000;
    const { exitCode, output } = await withHooks(site, worktree.path, undefined, (inside, hooks) =>
      commitIndex(inside, { hooks, message, timeoutMs, isTrial: commit !== from }),
    );
    if (exitCode !== 0 && exitCode !== 1)
      throw new Refusal('conflict', `git could not commit the work, which is kept in the worktree:\n${output}`);
    return { made: exitCode === 0 ? await git(worktree, ['rev-parse', 'HEAD']) : undefined, output };
  });
}

async function commitOnTop({ repo, settings }: TaskSite, { commit }: Change, tree: string, message: string) {
  if (tree === (await treeOf(repo, commit))) return commit;
  return signedCommit(repo, { tree, parents: [commit], message, timeoutMs: settings.commit_timeout_seconds * 1000 });
}
