// The person asks for these by name, so they may do what a merge never does: rewrite the base, and publish it.

import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { signedCommit } from '../../system/git/commit.ts';
import { tryMerges } from '../../system/git/conflicts.ts';
import { replayCommits } from '../../system/git/fork.ts';
import { fastForward, resetBranch } from '../../system/git/merge.ts';
import { branchTip, isAncestor, mergeBase } from '../../system/git/repository.ts';
import { type Checkout, git, tryGit } from '../../system/git/run.ts';
import { fetchUpstream, type Upstream, upstreamOf } from '../../system/git/upstream.ts';

const SIGN_MS = 300_000;

async function requireUpstream(repo: Checkout, branch: string) {
  const [tip, upstream] = await Promise.all([branchTip(repo, branch), upstreamOf(repo, branch)]);
  if (!tip) throw new Refusal('missing', `There is no branch ${branch} in ${repo.path}.`);
  if (upstream) return { tip, upstream };
  throw new Refusal('conflict', `${branch} has no upstream. To give it one: git push --set-upstream origin ${branch}`);
}

/** Brings the upstream's commits into a branch, and says how. It is done whole or not at all. */
export async function updateBase(repo: Checkout, branch: string): Promise<string> {
  const theirs = await fetchUpstream(repo, (await requireUpstream(repo, branch)).upstream);
  const { tip, upstream } = await requireUpstream(repo, branch);
  if (await isAncestor(repo, theirs, tip)) return `${branch} has all of ${upstream.name} already.`;
  const { commit, how } = await combine(repo, branch, upstream, tip, theirs);
  const output = (await isAncestor(repo, tip, commit))
    ? await fastForward(repo, branch, commit, { parent: tip })
    : await resetBranch(repo, branch, tip, commit);
  if ((await branchTip(repo, branch)) === commit) return `${branch} ${how} ${upstream.name}.`;
  throw new Refusal(
    'conflict',
    `Your checkout is in the way, and is untouched. Put that right, then update again.\n${output}`,
  );
}

async function combine(repo: Checkout, branch: string, { name }: Upstream, tip: string, theirs: string) {
  if (await isAncestor(repo, tip, theirs)) return { commit: theirs, how: 'was fast-forwarded to' };
  const setting = async (key: string) => (await tryGit(repo, ['config', '--type=bool-or-str', key])).stdout;
  const prefersMerge = ((await setting(`branch.${branch}.rebase`)) || (await setting('pull.rebase'))) === 'false';
  const change = { from: await mergeBase(repo, tip, theirs), commit: tip };
  const rebased = prefersMerge ? undefined : await replayCommits(repo, change, theirs, SIGN_MS);
  if (rebased) return { commit: rebased, how: 'was rebased on' };
  const [trial] = await tryMerges(repo, [[tip, theirs]]);
  if (!trial || trial.conflicts.length > 0)
    throw new Refusal(
      'conflict',
      `${branch} and ${name} conflict in ${shorten(trial?.conflicts.join(', ') ?? '', 300)}, so nothing was changed. To resolve that yourself: git pull --rebase`,
    );
  const message = `Merge remote-tracking branch '${name}' into ${branch}`;
  const commit = await signedCommit(repo, { tree: trial.tree, parents: [tip, theirs], message, timeoutMs: SIGN_MS });
  return { commit, how: 'was merged with' };
}

/** Pushes a branch to its upstream, with the person's hooks and never by force. */
export async function pushBase(repo: Checkout, branch: string): Promise<string> {
  const { tip, upstream } = await requireUpstream(repo, branch);
  const { name, remote, ref } = upstream;
  // A branch made from origin/main follows that, and must not be pushed to it.
  if (ref !== `refs/heads/${branch}` || remote === '.')
    throw new Refusal(
      'conflict',
      `${branch} follows ${name}, which is another branch. Push it yourself, with git push.`,
    );
  const theirs = await fetchUpstream(repo, upstream);
  if (await isAncestor(repo, tip, theirs)) return `${name} has all of ${branch} already.`;
  if (!(await isAncestor(repo, theirs, tip)))
    throw new Refusal('conflict', `${name} has commits that ${branch} lacks. First run: muxcrew base update ${branch}`);
  await git(repo, ['push', '--no-follow-tags', '--', remote, `${ref}:${ref}`], { isDetached: true });
  return `${branch} was pushed to ${name}.`;
}
