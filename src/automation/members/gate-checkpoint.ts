import type { Context } from '../../core/context.ts';
import { messageOf } from '../../lib/refusal.ts';
import { addCheckpoint, listCheckpoints } from '../../system/git/checkpoints/checkpoints.ts';
import { asWorktree, checkpointNow } from '../../system/git/checkpoints/snapshot.ts';
import { labelOfMember } from '../../work/history/steps.ts';
import { getAgentJob } from '../../work/jobs/find.ts';
import { loadSite, type Site } from '../../work/jobs/site.ts';
import { warnOnJob } from '../../work/jobs/write.ts';
import { allFilesOf } from '../../work/workspaces/all-files.ts';
import { checkpointsInPlace, folderHistoryOf } from '../../work/workspaces/folder-history.ts';
import { saveSnapshot } from './snapshots.ts';

/** An answer changes no file. It gets a checkpoint all the same, so that a rewind to the one before asks again. */
export async function checkpointAnswer(context: Context, jobId: string, stepId: string): Promise<void> {
  try {
    const site = await loadSite(context, jobId);
    // A step that runs meanwhile may have taken the next number.
    const add = () => addSameFiles(context, site, stepId);
    await context.inWorktree(site.workplace.path, () => add().catch(add));
  } catch (error) {
    await warnOnJob(context, jobId, `Your answer has no checkpoint of its own: ${messageOf(error)}`);
  }
}

async function addSameFiles(context: Context, site: Site, stepId: string): Promise<void> {
  const { job, project, workplace } = site;
  const { store } = context;
  if (!(await getAgentJob(store.db, job.id)).runId) return;
  const place = project.inPlace ? folderHistoryOf(context, site) : asWorktree(workplace);
  const earlier = await (project.inPlace ? checkpointsInPlace(context, site) : listCheckpoints(place.git, job.id));
  // The first checkpoint of a folder reads all of it, which is too long for an answer to wait.
  const all =
    earlier.length > 0 || project.inPlace ? earlier : await checkpointNow(allFilesOf(site), job.id, 'at the start');
  const last = all.at(-1);
  if (!last) return;
  const label = `once you had answered${labelOfMember({ stepId, seat: null })}`;
  await addCheckpoint(place, job.id, last, { ...last, label });
  await store.transact(async (tx) => saveSnapshot(tx, await getAgentJob(tx.db, job.id), last.number));
}
