import type { Context } from '../context.ts';
import { commitIndex, hasIdentity, returnToBranch, stageAll, unfinishedBusiness } from '../git/commit.ts';
import { messagesSince } from '../git/repository.ts';
import { git } from '../git/run.ts';
import { briefOf, warnOnJob } from '../jobs/rows.ts';
import { baseTip, type Site, withOwnEnvironment } from '../jobs/site.ts';
import type { Job } from '../jobs/tables.ts';
import { ensureWorktree } from '../jobs/worktree.ts';
import { Refusal } from '../refusal.ts';
import { shorten } from '../text/clip.ts';

/** A hook that formats files may leave its changes for a second commit. */
const MOST_COMMITS = 2;

/** `objection` is something that the agent can put right. */
export type Committed = { commit: string } | { objection: string; output: string };

/** Commits whatever the agent left in its worktree, on the job's branch. */
export async function commitWork(context: Context, site: Site): Promise<Committed> {
  await ensureWorktree(context, site);
  const { job, repo, workplace, settings } = site;
  return context.inWorktree(workplace.path, async () => {
    const unfinished = await unfinishedBusiness(workplace);
    if (unfinished) return { objection: 'The work cannot be committed', output: unfinished };
    const strayed = await returnToBranch(workplace, job.branch ?? '', `refs/muxcrew/left/${job.id}`);
    if (strayed)
      await warnOnJob(
        context,
        job.id,
        `The agent left its worktree on ${strayed}. Its work there is now on ${job.branch}.`,
      );

    for (let count = 0; await stageAll(workplace); count++) {
      if (count === MOST_COMMITS)
        return { objection: 'The work cannot be committed', output: 'A hook changes files again at every commit.' };
      const isFirst =
        (await messagesSince(repo, await baseTip(site), await git(workplace, ['rev-parse', 'HEAD']))).length === 0;
      if (isFirst && !(await hasIdentity(workplace))) {
        await warnOnJob(context, job.id, 'git has no user.name and user.email here, so commits are made as "muxcrew".');
      }
      const { exitCode, output } = await commitIndex(await withOwnEnvironment(site, workplace.path), {
        repo,
        message: await messageFor(context, job),
        timeoutMs: settings.commit_timeout_seconds * 1000,
      });
      if (exitCode === 1) return { objection: 'A git hook rejected the commit', output };
      if (exitCode !== 0)
        throw new Refusal('conflict', `git could not commit the work, which is kept in the worktree:\n${output}`);
    }
    return { commit: await git(workplace, ['rev-parse', 'HEAD']) };
  });
}

export async function messageFor({ store }: Context, { id, title, summary }: Job): Promise<string> {
  // A title that was cut from a long first line must not be all that history has of it.
  const opening = title.endsWith('…') ? (await briefOf(store.db, id)).trimStart().split('\n', 1)[0] : '';
  return [title, ...[opening, summary].map((part) => shorten(part ?? '', 2000))].filter(Boolean).join('\n\n');
}
