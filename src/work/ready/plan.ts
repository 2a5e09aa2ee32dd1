// Compares a project's ready worktrees with what it is about to need.
import { existsSync } from 'node:fs';
import type { Context } from '../../core/context.ts';
import type { Ready } from '../../core/projects/ready.ts';
import {
  isMergeQueueIdle,
  jobInReview,
  jobsToCome,
  largestBatch,
  type Need,
  needOfJob,
  needOfNewJob,
  type ProjectInUse,
  withNewId,
} from './demand.ts';
import { canServe, moveTo } from './follow.ts';
import { jobWorktree } from './job-worktree.ts';
import type { Recipe } from './make.ts';
import { mergeFolder, mergeFolderOf, nameOfFolder, suitsAnyJob } from './merge-folder.ts';

/** A job that was given a ready worktree's id is filed within this time, or has been refused. */
const FILING_MS = 60_000;
const MOST_CONDITIONS = 3;

const mayPass = ({ failures }: ProjectInUse, { conditions, commit }: Need) =>
  !failures.has(conditions) && !failures.has(`${conditions} ${commit}`);

/** Moves those that can follow the base, and removes the others. Gives how to make the first that is missing. */
export async function tidyProject(
  context: Context,
  project: ProjectInUse,
): Promise<(() => Promise<Recipe>) | undefined> {
  const { projectId } = project.like;
  const own = new Map([...context.ready].filter(([, one]) => one.projectId === projectId));
  const missing: (() => Promise<Recipe>)[] = [];

  /** Keeps the one with this id if it is fit. */
  async function keep(id: string | undefined, need: Need, lock?: string): Promise<boolean> {
    const ready = own.get(id ?? '');
    const isFit = ready !== undefined && (await follow(context, id ?? '', ready, need, lock ?? ready.path));
    if (isFit) own.delete(id ?? '');
    return isFit;
  }
  async function keepOrAdd(id: string | undefined, need: Need): Promise<void> {
    if ((await keep(id, need)) || !mayPass(project, need)) return;
    const isFiled = id === need.site.job.id;
    missing.push(() => jobWorktree(context, isFiled ? need.site : withNewId(context, need.site), { ...need, isFiled }));
  }

  const usual = await needOfNewJob(context, project);
  if (usual) project.conditions.add(usual.conditions);
  let room = usual?.site.settings.ready_worktrees ?? 0;
  async function serveJobs(ids: string[]): Promise<void> {
    for (const id of ids) {
      const need = room > 0 && (await needOfJob(context, project, id));
      if (!need) continue;
      room--;
      await keepOrAdd(id, need);
    }
  }
  const folder = mergeFolderOf(context, projectId);
  const coming = await jobsToCome(context, projectId, false);
  await serveJobs([...coming.filter((id) => own.has(id)), ...coming.filter((id) => !own.has(id))]);
  const spare = [...own].flatMap(([id, one]) =>
    one.promisedAt === undefined && id !== nameOfFolder(folder) ? id : [],
  );
  const batch = largestBatch(project);
  for (let count = 0; usual && count < batch && room > 0; count++, room--) await keepOrAdd(spare[count], usual);
  await serveJobs((await jobsToCome(context, projectId, true)).slice(0, batch));

  const isFree = () => isMergeQueueIdle(context, projectId);
  const reviewed = usual?.site.settings.ready_worktrees ? await jobInReview(context, projectId) : undefined;
  const need = reviewed ? await needOfJob(context, project, reviewed) : undefined;
  if (!(await isFree())) own.delete(nameOfFolder(folder));
  else if (need?.site.settings.check && mayPass(project, need)) {
    const isKept = existsSync(folder.untouched) && (await keep(nameOfFolder(folder), need, folder.root));
    if (!isKept && (await suitsAnyJob(need.site, need.commit)))
      missing.splice(1, 0, async () => mergeFolder(context, need.site, { ...need, isFree }));
  }

  for (const [id, one] of own) if (!isBeingFiled(one) || coming.includes(id)) await one.remove();
  return project.conditions.size > MOST_CONDITIONS ? undefined : missing[0];
}

const isBeingFiled = ({ promisedAt = 0 }: Ready) => Date.now() - promisedAt < FILING_MS;

function follow(context: Context, id: string, ready: Ready, { site, commit, conditions }: Need, lock: string) {
  return context.inWorktree(lock, async () => {
    // It may have been taken meanwhile.
    if (context.ready.get(id) !== ready) return true;
    if (ready.conditions !== conditions || !(await canServe(site.repo, ready, commit))) return false;
    return moveTo(site.repo, ready, commit).then(
      () => true,
      () => false,
    );
  });
}
