import { BranchWatch } from '../../system/git/branch-watch.ts';
import { checkpointRefs } from '../../system/git/checkpoints/checkpoints.ts';
import { commitTree } from '../../system/git/checkpoints/snapshot.ts';
import { changedSinceFork, tryMerges } from '../../system/git/conflicts.ts';
import { isAncestor } from '../../system/git/repository.ts';
import { type Checkout, git } from '../../system/git/run.ts';
import type { JobCheckout, Task } from '../jobs/types.ts';
import type { Conflict } from '../tasks/tables.ts';

const MOST_PROCESSES = 4;
const SMALLEST_SHARE = 20;

export type Watched = Pick<Task, 'id' | 'title' | 'commit' | 'bakeoff'> &
  Pick<JobCheckout, 'base' | 'startCommit' | 'baseCommits'>;

/** A job, or with no `job` a base, as it stands. */
interface Side {
  job?: Watched;
  commit: string;
  paths: string[];
}

/** Finds what a project's jobs will conflict with. It remembers each answer of git's for as long as it is asked for. */
export class Sweeper {
  readonly bases = new BranchWatch();
  private known = new Map<string, string[]>();
  private older = new Map<string, string[]>();

  async sweep(repo: Checkout, jobs: Watched[]): Promise<Map<string, Conflict[]>> {
    [this.older, this.known] = [this.known, new Map()];
    this.bases.from(repo, [...new Set(jobs.map(({ base }) => base))]);
    const tips = await readTips(repo, jobs);
    const bases = new Map<Watched, string | undefined>();
    for (const job of jobs) bases.set(job, await this.baseOf(repo, job, tips));
    const looks = await Promise.all(jobs.map((job) => this.look(repo, job, tips, bases.get(job))));
    const placed = looks.filter((look) => look !== undefined);
    const pairs = placed.flatMap(({ own, base }, index) => {
      // Of a bake-off, only one will land.
      const rivals = placed
        .slice(index + 1)
        .map((other) => other.own)
        .filter(({ job }) => job.base === own.job.base && !(job.bakeoff && job.bakeoff === own.job.bakeoff));
      const paths = new Set(own.paths);
      return [base, ...rivals].flatMap((other: Side) => {
        const shared = other.paths.filter((path) => paths.has(path));
        return shared.length > 0 ? { own, other, shared, key: `${own.commit} ${other.commit}` } : [];
      });
    });

    const untried = pairs.filter(({ key }) => !this.recall(key));
    const share = Math.max(SMALLEST_SHARE, Math.ceil(untried.length / MOST_PROCESSES));
    await Promise.all(
      Array.from({ length: Math.ceil(untried.length / share) }, async (_, at) => {
        const some = untried.slice(at * share, (at + 1) * share);
        const commits = some.map(({ own, other }): [string, string] => [own.commit, other.commit]);
        const trials = await tryMerges(repo, commits);
        for (const [index, { key }] of some.entries()) this.known.set(key, trials[index]?.conflicts ?? []);
      }),
    );

    const found = new Map(jobs.map(({ id }): [string, Conflict[]] => [id, []]));
    for (const { own, other, shared, key } of pairs) {
      // A job that began later carries some of the base, and what conflicts with that is not its doing.
      const files = (this.known.get(key) ?? []).filter((path) => !other.job || shared.includes(path));
      if (files.length === 0) continue;
      found.get(own.job.id)?.push({ jobId: other.job?.id ?? null, title: other.job?.title, files });
      if (other.job) found.get(other.job.id)?.push({ jobId: own.job.id, title: own.job.title, files });
    }
    return found;
  }

  /** The base's commit. If the base has been rewritten, its files as one commit on top of what the job started from. */
  private async baseOf(repo: Checkout, job: Watched, tips: Map<string, string>): Promise<string | undefined> {
    const [from, tip] = [job.baseCommits.at(-1) ?? job.startCommit, tips.get(`refs/heads/${job.base}`)];
    if (!from || !tip || from === tip) return tip;
    const key = `${from} under ${tip}`;
    const [known] = this.known.get(key) ?? this.recall(key) ?? [];
    const base =
      known ??
      ((await isAncestor(repo, from, tip)) ? tip : await commitTree(repo, `${tip}^{tree}`, [from]).catch(() => tip));
    this.known.set(key, [base]);
    return base;
  }

  private async look(repo: Checkout, job: Watched, tips: Map<string, string>, base: string | undefined) {
    const commit = job.commit ?? tips.get(checkpointRefs(job.id));
    if (!commit || !base) return undefined;
    const [own, theirs] = await Promise.all([this.changed(repo, base, commit), this.changed(repo, commit, base)]);
    return { own: { job, commit, paths: own }, base: { commit: base, paths: theirs } };
  }

  private async changed(repo: Checkout, other: string, commit: string): Promise<string[]> {
    const key = `${other}...${commit}`;
    // A base that was replaced shares no history with the job, and its hand-in will say so.
    const paths = this.recall(key) ?? (await changedSinceFork(repo, other, commit).catch(() => []));
    this.known.set(key, paths);
    return paths;
  }

  private recall(key: string): string[] | undefined {
    const answer = this.older.get(key);
    if (answer) this.known.set(key, answer);
    return answer;
  }
}

/** The bases' commits and each job's last checkpoint, in one call however many jobs there are. */
async function readTips(repo: Checkout, jobs: Watched[]): Promise<Map<string, string>> {
  const patterns = new Set(jobs.flatMap(({ id, base }) => [checkpointRefs(id), `refs/heads/${base}`]));
  const format = '--format=%(refname) %(objectname)';
  const listing = await git(repo, ['for-each-ref', '--sort=version:refname', format, ...patterns]);
  const lines = listing.split('\n').map((line) => line.replace(/^(refs\/muxcrew\/\S+)\/\d+ /, '$1 '));
  return new Map(lines.map((line) => line.split(' ') as [string, string]));
}
