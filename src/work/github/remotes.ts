// Which of a checkout's remotes is which repository on GitHub.
import { type Checkout, git, splitNul, tryGit } from '../../system/git/run.ts';

/** OWNER/NAME at the end of a remote's address. */
const NAME = /[^/:]+\/[^/]+?(?=(\.git)?\/?$)/;
const FETCH = ['fetch', '--quiet', '--no-write-fetch-head', '--no-tags', '--no-recurse-submodules'];

/** origin comes first. */
export async function remoteOf(repo: Checkout, repository: string): Promise<string | undefined> {
  const { stdout } = await tryGit(repo, ['config', '-z', '--get-regexp', '^remote\\..*\\.url$']);
  const names = splitNul(stdout).flatMap((entry) => {
    const [key = '', url = ''] = entry.split('\n');
    return NAME.exec(url)?.[0].toLowerCase() === repository.toLowerCase() ? key.slice(7, -4) : [];
  });
  return names.find((name) => name === 'origin') ?? names[0];
}

/** A remote for a fork, or else its address, by the protocol and the login that `remote` has. */
export async function addressOf(repo: Checkout, fork: string, remote: string): Promise<string> {
  return (
    (await remoteOf(repo, fork)) ?? (await git(repo, ['config', `remote.${remote}.url`])).replace(NAME, () => fork)
  );
}

/** Gives the commit. */
export async function fetchRef(repo: Checkout, remote: string, theirs: string, ours: string): Promise<string> {
  await git(repo, [...FETCH, '--', remote, `+${theirs}:${ours}`]);
  return git(repo, ['rev-parse', '--verify', ours]);
}

export const fetchBranch = (repo: Checkout, remote: string, branch: string) =>
  fetchRef(repo, remote, `refs/heads/${branch}`, `refs/remotes/${remote}/${branch}`);
