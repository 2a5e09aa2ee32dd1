// A job that continues a pull request which exists already.
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import { messageOf } from '../../lib/refusal.ts';
import { clipMiddle } from '../../lib/text/clip.ts';
import { PULL_HEADS } from '../../system/git/commit.ts';
import { branchTip, mergeBase } from '../../system/git/repository.ts';
import { type Checkout, git } from '../../system/git/run.ts';
import type { Begin } from '../starting/beginning.ts';
import { PULL_NAME, refuseAt } from '../starting/inputs.ts';
import type { Pull } from '../tasks/tables.ts';
import { fetchOne, THIS_REPOSITORY } from './gh.ts';
import { type Remark, readChecks, readComments, readOpenThreads } from './remarks.ts';
import { fetchBranch, fetchRef, remoteOf } from './remotes.ts';

const LONGEST_PIECE = 30_000;

export interface PullOnGitHub {
  number: number;
  html_url: string;
  state: string;
  merged: boolean;
  title: string;
  body: string | null;
  user: { login: string } | null;
  maintainer_can_modify: boolean;
  /** A fork that has been deleted has no `repo`. */
  head: { ref: string; sha: string; repo: { full_name: string } | null };
  base: { ref: string; repo: { full_name: string } };
}

export interface PullStart {
  base: string;
  begin: Begin;
  pull: Pull;
  /** What is said on GitHub, framed. It follows the brief. */
  background: string;
}

const refuse = (words: string) => refuseAt('fromPr', words);

/** `given` is its number or its address. */
export async function startFromPull(repo: Checkout, given: string, wantedBase?: string): Promise<PullStart> {
  const found = await findOpenPull(repo, given);
  const { number, html_url: url, head } = found;
  const [base, repository, source] = [found.base.ref, found.base.repo.full_name, head.repo?.full_name ?? null];
  if (wantedBase !== undefined && wantedBase !== base)
    throw refuseAt('base', `Pull request #${number} is for ${base}, so --base cannot name another.`);
  const remote = await remoteOf(repo, repository);
  if (!remote)
    throw refuse(`${url} is in ${repository}, which is no remote of ${repo.path}. Run this in a clone of that.`);

  const tip = await fetchBranch(repo, remote, base);
  const commit = await fetchRef(repo, remote, `refs/pull/${number}/head`, `${PULL_HEADS}/${number}`);
  // origin may be the person's own fork.
  const isFork = source !== repository && (!source || (await remoteOf(repo, source)) !== 'origin');
  const continued = { remote, source, branch: head.ref, whyNoPush: await whyNoPush(repo, found) };
  const from = await mergeBase(repo, commit, tip);
  if (!from)
    throw refuse(`${url} and ${base} have no commit in common. In a shallow clone, run: git fetch --unshallow`);
  const blank = { repository, number, url, isOpen: true, pushed: commit, from, checks: [], rounds: 0, seen: [] };
  const { background, ...known } = await readDiscussion(repo, found, blank);
  const lacksBase = !(await branchTip(repo, base));
  if (lacksBase) await git(repo, ['branch', '--quiet', '--track', '--', base, `refs/remotes/${remote}/${base}`]);

  const warnings = [
    lacksBase && `The local branch ${base} was made from ${remote}/${base}.`,
    isFork && 'Its code is from a fork, so it gets none of the files that .worktreeinclude lists.',
    continued.whyNoPush && `Nothing can be pushed to it: ${continued.whyNoPush}.`,
  ];
  const begin: Begin = {
    name: `pull request #${number}`,
    commit,
    baseCommits: [tip],
    pullFrom: isFork ? 'fork' : 'branch',
    field: 'fromPr',
    warning: warnings.filter(Boolean).join(' ') || undefined,
  };
  return { base, begin, pull: { ...blank, ...known, continued }, background };
}

async function findOpenPull(repo: Checkout, given: string): Promise<PullOnGitHub> {
  const { host, repository = THIS_REPOSITORY, number } = PULL_NAME.exec(given)?.groups ?? {};
  const found = await fetchOne<PullOnGitHub>(repo, `repos/${repository}/pulls/${number}`).catch((error) => {
    if (!messageOf(error).includes('HTTP 404')) throw error;
    throw refuse(`GitHub has no pull request ${host ? given : `#${number} in this repository`}. See: gh pr list`);
  });
  if (host && new URL(found.html_url).host !== host.toLowerCase())
    throw refuse(`${given} is not on the host that gh talks to. Set GH_HOST to ${host}.`);
  if (found.state !== 'open')
    throw refuse(
      `Pull request #${number} ${found.merged ? 'has been merged, so there is nothing to continue' : 'is closed. Reopen it first'}: ${found.html_url}`,
    );
  return found;
}

/** Undefined if the person can push to its branch, or GitHub does not say. */
export async function whyNoPush(repo: Checkout, pull: PullOnGitHub): Promise<string | undefined> {
  const [source, target] = [pull.head.repo?.full_name, pull.base.repo.full_name];
  if (!source) return 'its fork has been deleted';
  const mayPush = async (name: string) =>
    (await fetchOne<{ permissions?: { push: boolean } }>(repo, `repos/${name}`)).permissions?.push !== false;
  if (await mayPush(source)) return undefined;
  if (source === target || !(await mayPush(target))) return `you have no right to push to ${target}`;
  return pull.maintainer_can_modify ? undefined : `its author does not allow maintainers to edit it in ${source}`;
}

/** All that is there now counts as seen, so that only later feedback is passed on. */
async function readDiscussion(repo: Checkout, { title, body, user }: PullOnGitHub, pull: Pull) {
  // Read before the threads, so that a comment which comes in between is not marked without being given.
  const comments = await readComments(repo, pull);
  const [threads, { checks, readFailures }] = await Promise.all([readOpenThreads(repo, pull), readChecks(repo, pull)]);
  const failures = await readFailures({ waitsForAll: false });
  const reviews = comments.filter(({ id }) => id.startsWith('reviews '));
  const listed = (remarks: Pick<Remark, 'name' | 'text'>[]) =>
    remarks.map(({ name, text }) => `From ${name}:\n${text}`).join('\n\n');
  const pieces = [
    {
      kind: 'pull-request',
      name: `${pull.url}, by ${user?.login ?? 'a deleted account'}`,
      text: `${title}\n\n${body ?? ''}`,
    },
    { kind: 'feedback', name: 'its reviews and unresolved comments', text: listed([...reviews, ...threads]) },
    { kind: 'output', name: 'its failed checks', text: listed(failures) },
  ];
  return {
    checks,
    seen: [...comments, ...failures].map(({ id }) => id),
    background: frame(pieces.flatMap((one) => (one.text ? { ...one, text: clipMiddle(one.text, LONGEST_PIECE) } : []))),
  };
}
