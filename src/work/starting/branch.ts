import { Refusal } from '../../lib/refusal.ts';
import { branchTip } from '../../system/git/repository.ts';
import { type Checkout, git, tryGit } from '../../system/git/run.ts';
import { fetchedCommit, fetchInBackground } from '../../system/git/upstream.ts';

interface Found {
  commit: string;
  /** With its remote, if it is not a local one. */
  name: string;
  isLocal: boolean;
  remoteBranch?: string;
}

/** A local branch, or else one of a remote as it is now. That is `REMOTE/NAME`, or just `NAME` on origin or the only remote. */
export async function findBranch(repo: Checkout, given: string, field: string): Promise<Found> {
  const refuse = (words: string, code: Refusal['code'] = 'missing') => new Refusal(code, words, { [field]: words });
  if ((await tryGit(repo, ['check-ref-format', `refs/heads/${given}`])).exitCode !== 0)
    throw refuse(`${JSON.stringify(given)} cannot be the name of a branch. See: git branch --all`, 'invalid');
  const local = await branchTip(repo, given);
  if (local) return { commit: local, name: given, isLocal: true };

  const remotes = (await git(repo, ['remote'])).split('\n').filter(Boolean);
  const named = remotes.find((one) => given.startsWith(`${one}/`));
  const remote = named ?? (remotes.length === 1 ? remotes[0] : remotes.find((one) => one === 'origin'));
  const lacks = `${repo.path} has no branch ${given}`;
  if (!remote) throw refuse(`${lacks}. ${remotes[0] ? "Name a remote's as REMOTE/BRANCH." : 'See: git branch'}`);
  const branch = named ? given.slice(named.length + 1) : given;
  const name = `${remote}/${branch}`;
  const upstream = { name, remote, ref: `refs/heads/${branch}`, tracking: `refs/remotes/${name}` };
  const fault = await fetchInBackground({ ...repo, env: { ...repo.env, LANGUAGE: 'en' } }, upstream);
  const commit = fault === undefined && (await fetchedCommit(repo, upstream));
  if (commit) return { commit, name, isLocal: false, remoteBranch: branch };
  if (fault?.includes("couldn't find remote ref"))
    throw refuse(`${lacks}, and neither has ${remote}. See: git branch --all`);
  throw refuse(
    `${lacks}, and ${remote} could not be asked for it. If that needs a password, make a local branch of it first.\n${fault}`,
    'unavailable',
  );
}
