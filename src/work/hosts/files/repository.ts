// What a host gets of a project's repository: the base with its history and tags, and the settings that commits need.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { RemoteMachine } from '../../../core/hosts/remote-machine.ts';
import { readIfFile } from '../../../lib/read-if-file.ts';
import { type Checkout, git, tryGit } from '../../../system/git/run.ts';
import { packOf } from '../../../system/git/transfer/packs.ts';
import { commonFolder } from '../../../system/git/worktree.ts';
import type { Site } from '../../jobs/site.ts';
import { checkoutOf } from '../../jobs/types.ts';
import { bottomOf } from '../../starting/stack.ts';
import { baseTip } from '../../workspaces/base.ts';

/** Version tools such as setuptools-scm need the latest few. */
const MOST_TAGS = 200;
const SETTINGS = '^(user\\.(name|email)|core\\.(autocrlf|eol|excludesfile))$';

/** Gives the base's commit, and the repository's folder there. It asks the host nothing while the base stays put. */
export async function sendRepository(machine: RemoteMachine, site: Site): Promise<{ tip: string; path: string }> {
  const { repo, store } = site;
  // The base of a stacked job is another job's branch, which that job may be moving there.
  const job = await bottomOf(store.db, site.job);
  const tip = await baseTip({ ...site, job });
  const { projectId } = job;
  const ref = `refs/heads/${checkoutOf(job).base}`;
  return machine.inTurn(projectId, async () => {
    const known = machine.repositories.get(`${projectId} ${ref}`);
    if (known?.tip === tip) return known;
    const [theirs, tags, settings] = await Promise.all([
      machine.worker.call('repositoryTips', { projectId, objectFormat: tip.length === 64 ? 'sha256' : 'sha1' }),
      tagsUnder(repo, tip),
      settingsOf(repo),
    ]);
    const refs = { ...tags, [ref]: tip };
    const pack = await packOf(repo, Object.values(refs), theirs);
    const { path } = await machine.worker.call(
      'updateRepository',
      { projectId, refs, ...settings, hasPack: Boolean(pack) },
      pack,
    );
    machine.repositories.set(`${projectId} ${ref}`, { tip, path });
    return { tip, path };
  });
}

async function tagsUnder(repo: Checkout, tip: string): Promise<Record<string, string>> {
  const which = [`--merged=${tip}`, `--count=${MOST_TAGS}`, '--sort=-creatordate', 'refs/tags'];
  const listing = await git(repo, ['for-each-ref', '--format=%(refname) %(objectname)', ...which]);
  return Object.fromEntries(listing.split('\n').flatMap((line) => (line ? [line.split(' ')] : [])));
}

/** With the same rules to ignore on both sides, the two worktrees read alike. */
async function settingsOf(repo: Checkout) {
  const { stdout } = await tryGit(repo, ['config', '-z', '--get-regexp', SETTINGS], { readsSettings: true });
  const entries = stdout.split('\0').flatMap((entry) => (entry.includes('\n') ? [entry.split('\n', 2)] : []));
  const { 'core.excludesfile': named, ...config }: Record<string, string> = Object.fromEntries(entries);
  const { HOME = homedir(), XDG_CONFIG_HOME = join(HOME, '.config') } = repo.env;
  const read = (file: string) => readIfFile(file)?.toString() ?? '';
  const common = commonFolder(repo.path);
  const persons = read(named?.replace(/^~(?=\/)/, HOME) ?? join(XDG_CONFIG_HOME, 'git', 'ignore'));
  return {
    config,
    files: {
      'info/exclude': `${persons}\n${read(join(common, 'info', 'exclude'))}`,
      shallow: read(join(common, 'shallow')),
    },
  };
}
