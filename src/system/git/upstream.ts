import { digestOf } from '../../lib/digest.ts';
import { resolveCommit } from './repository.ts';
import { type Checkout, git, tryGit } from './run.ts';

const FETCH_MS = 120_000;
const FETCH = ['fetch', '--quiet', '--no-write-fetch-head', '--no-tags', '--no-recurse-submodules', '--no-auto-gc'];

export interface Upstream {
  /** Like `origin/main`. */
  name: string;
  /** The ref here that the person's own fetches move. */
  tracking: string;
  remote: string;
  /** The branch's ref on the remote. */
  ref: string;
}

export async function upstreamOf(repo: Checkout, branch: string): Promise<Upstream | undefined> {
  const fields = ['refname', 'upstream:short', 'upstream', 'upstream:remotename', 'upstream:remoteref'];
  const format = `--format=${fields.map((field) => `%(${field})`).join('%00')}`;
  const [found, name, tracking = '', remote = '', ref = ''] = (
    await git(repo, ['for-each-ref', '--count=1', format, `refs/heads/${branch}`])
  ).split('\0');
  return found === `refs/heads/${branch}` && name ? { name, tracking, remote, ref } : undefined;
}

/** Named after what the tracking ref was at the fetch, so that it goes out of use when the person fetches or pushes. */
async function ownRefOf(repo: Checkout, { tracking }: Upstream) {
  const folder = `refs/muxcrew/upstream/${digestOf(tracking).slice(0, 16)}`;
  return { folder, ref: `${folder}/${(await resolveCommit(repo, tracking)) ?? 'none'}` };
}

/**
 * Fetches with no way to ask for anything, and gives git's words if that fails. It writes a ref of muxcrew's own: a
 * tracking ref that moved unseen would make the person's `push --force-with-lease` overwrite their colleagues' work.
 */
export async function fetchInBackground(repo: Checkout, upstream: Upstream): Promise<string | undefined> {
  const { folder, ref } = await ownRefOf(repo, upstream);
  const { GIT_SSH_COMMAND, GIT_SSH } = repo.env;
  const ssh = GIT_SSH_COMMAND ?? ((await tryGit(repo, ['config', 'core.sshCommand'])).stdout || (GIT_SSH ? '' : 'ssh'));
  const env = {
    ...repo.env,
    ...(/^\S*\bssh(\s|$)/.test(ssh) && { GIT_SSH_COMMAND: `${ssh} -o BatchMode=yes` }),
    GIT_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    GCM_INTERACTIVE: 'never',
  };
  const refspec = `+${upstream.ref}:${ref}`;
  const args = ['-c', 'credential.interactive=false', ...FETCH, '--refmap=', '--', upstream.remote, refspec];
  const { exitCode, output } = await tryGit({ ...repo, env }, args, { timeoutMs: FETCH_MS, isDetached: true });
  const stale = (await git(repo, ['for-each-ref', '--format=%(refname)', folder])).split('\n');
  for (const one of stale) if (one && one !== ref) await git(repo, ['update-ref', '-d', one]);
  return exitCode === 0 ? undefined : output;
}

/** What `fetchInBackground` has brought. */
export async function fetchedCommit(repo: Checkout, upstream: Upstream): Promise<string | undefined> {
  return resolveCommit(repo, (await ownRefOf(repo, upstream)).ref);
}

/** Fetches as `git pull` would, and gives the upstream's commit. */
export async function fetchUpstream(repo: Checkout, { remote, ref, tracking }: Upstream): Promise<string> {
  if (remote !== '.') await git(repo, [...FETCH, '--', remote, `+${ref}:${tracking}`], { isDetached: true });
  return git(repo, ['rev-parse', '--verify', tracking]);
}

/** Going by the latest fetch, be that muxcrew's or the person's. Undefined if there has been none. */
export async function countAgainstUpstream(repo: Checkout, branch: string, upstream: Upstream) {
  const theirs = (await fetchedCommit(repo, upstream)) ?? (await resolveCommit(repo, upstream.tracking));
  if (!theirs) return undefined;
  const counts = await git(repo, ['rev-list', '--left-right', '--count', `refs/heads/${branch}...${theirs}`, '--']);
  const [ahead = 0, behind = 0] = counts.split('\t').map(Number);
  return { ahead, behind };
}
