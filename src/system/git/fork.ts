// A job's change is the difference between two commits. These put it on a base that may no longer have the first one.

import { commitTree } from './checkpoints/snapshot.ts';
import { signedCommit } from './commit.ts';
import { type Trial, tryMerges } from './conflicts.ts';
import { treeOf } from './repository.ts';
import { type Checkout, git, splitNul, tryGit } from './run.ts';

export interface Change {
  from: string;
  commit: string;
}

/** The latest state in a commit's history that came from one of `sources`. Undefined if there is none. */
export async function forkPoint(repo: Checkout, commit: string, sources: string[]): Promise<string | undefined> {
  const bases = async (some: string[]) => tryGit(repo, ['merge-base', '--all', commit, ...new Set(some)]);
  let found = await bases(sources);
  // One that the base has dropped may have been collected since.
  if (found.exitCode === 128)
    found = await bases((await git(repo, ['rev-list', '--no-walk', '--ignore-missing', ...sources])).split('\n'));
  let [fork, ...others] = found.stdout.split('\n').filter(Boolean);
  // It has merged the base as that was both before and after a rewrite.
  for (const other of others) {
    const [both] = await tryMerges(repo, [[fork ?? '', other]]);
    if (both?.conflicts.length === 0) fork = await commitTree(repo, both.tree, [fork ?? '', other]);
  }
  return fork;
}

/** The files of `onto` with the change made to them. */
export async function applyChange(repo: Checkout, { from, commit }: Change, onto: string): Promise<Trial> {
  if (from === onto) return { tree: await treeOf(repo, commit), conflicts: [] };
  // Before version 2.40, merge-tree cannot be told which ancestor to use.
  const asChild = (one: string) => commitTree(repo, `${one}^{tree}`, [from]);
  const [trial] = await tryMerges(repo, [await Promise.all([asChild(onto), asChild(commit)])]);
  return trial as Trial;
}

/**
 * Makes each commit of a change again on top of `onto`, as a rebase does but with no checkout. Undefined if one of them
 * conflicts or is a merge.
 */
export async function replayCommits(repo: Checkout, { from, commit }: Change, onto: string, timeoutMs: number) {
  const format = '--format=%H%n%P%n%an%n%ae%n%aI%n%B';
  const log = await git(repo, ['log', '-z', '--reverse', '--no-show-signature', format, `${from}..${commit}`]);
  let [last, tip] = [from, onto];
  for (const record of splitNul(log)) {
    const [id = '', parents, name = '', email = '', date = '', ...message] = record.split('\n');
    if (parents !== last) return undefined;
    const { tree, conflicts } = await applyChange(repo, { from: last, commit: id }, tip);
    if (conflicts.length > 0) return undefined;
    const env = { ...repo.env, GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
    if (tree !== (await treeOf(repo, tip)))
      tip = await signedCommit({ ...repo, env }, { tree, parents: [tip], message: message.join('\n'), timeoutMs });
    last = id;
  }
  return last === commit ? tip : undefined;
}
