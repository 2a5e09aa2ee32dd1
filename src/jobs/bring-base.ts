import type { Reference } from '../agents/frame.ts';
import type { Context } from '../context.ts';
import type { Tx } from '../db/store.ts';
import { stageMerge } from '../git/merge.ts';
import { resolveCommit, unmergedFiles } from '../git/repository.ts';
import { checkpointNow } from '../git/snapshot.ts';
import { baseTip, type Site } from './site.ts';
import { startWork } from './start-work.ts';
import type { Job } from './tables.ts';

/** The run that is given this message finds the merge begun. So a run that fails to start leaves both to the next. */
export const RESOLVE =
  'The base has been merged into your worktree, and that merge is not committed yet. Resolve its conflicts so that the intent of both sides is kept, and leave no marker. Do not abort the merge.';

export function askToResolve(tx: Tx, job: Job, note?: string): Promise<Job> {
  const unsaid = [...job.unsaid, RESOLVE, ...(note?.trim() ? [note] : [])];
  return startWork(tx, job, { unsaid, fixRounds: 0, reason: `bringing ${job.base} in` });
}

/** Begins the merge of the base in a job's worktree, unless one is under way. Gives the agent its list of files. */
export function bringBaseIn(context: Context, site: Site): Promise<Reference> {
  const { job, workplace } = site;
  return context.inWorktree(workplace.path, async () => {
    if (!(await resolveCommit(workplace, 'MERGE_HEAD'))) {
      await checkpointNow(workplace, job.id, 'as it was reviewed');
      await stageMerge(workplace, await baseTip(site), 'merge');
      await checkpointNow(workplace, job.id, `after ${job.base} was brought in`);
    }
    const files = (await unmergedFiles(workplace)).join('\n');
    return {
      kind: 'conflicts',
      name: 'the files with conflicts',
      text: files || 'None. See that the result still does what it should.',
    };
  });
}
