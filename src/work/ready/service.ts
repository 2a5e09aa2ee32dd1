import { statfsSync } from 'node:fs';
import type { Context, Stoppable } from '../../core/context.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { EventRow } from '../../system/db/store.ts';
import { BranchWatch } from '../../system/git/branch-watch.ts';
import { getJob } from '../jobs/find.ts';
import { siteOf } from '../jobs/site.ts';
import { isTask } from '../jobs/types.ts';
import type { ProjectInUse } from './demand.ts';
import { makeAhead } from './make.ts';
import { mergeFolderOf, nameOfFolder } from './merge-folder.ts';
import { listLeftovers } from './notes.ts';
import { tidyProject } from './plan.ts';
import { hasPassedSetup, isPlain } from './take.ts';

/** A job's start has the machine to itself for this long. */
const AFTER_START_MS = 2000;
const POLL_MS = 10_000;
const IDLE_MS = 2 * 3_600_000;
const MOST_IN_ALL = 30;
const MOST_BYTES = 10e9;
/** Of the room that the disk would have without them. */
const LARGEST_SHARE = 0.2;

/** Keeps worktrees set up for the projects in use, one at a time. Nothing that goes wrong here reaches a job. */
export function startReadyWorktrees(context: Context): Stoppable {
  const { store, log, home, ready } = context;
  const projects = new Map<string, ProjectInUse>();
  const warn = (error: unknown) => log.warn({ error: messageOf(error) }, 'ready worktrees');
  let soon: NodeJS.Timeout | undefined;
  let isStopped = false;

  async function learnFrom(jobId: string): Promise<void> {
    const job = await getJob(store.db, jobId);
    const site = isTask(job) && job.cleanup === null ? await siteOf(context, job) : undefined;
    if (!site || !isPlain(site) || !hasPassedSetup(site) || site.settings.ready_worktrees === 0) return;
    const { starts = new Map(), failures = new Set<string>(), last } = projects.get(job.projectId) ?? {};
    if (!starts.has(jobId)) starts.set(jobId, Date.now());
    projects.set(job.projectId, {
      ...{ like: site.job, env: site.repo.env, setup: site.settings.setup ?? '', starts, failures },
      base: new BranchWatch(),
      last: { path: site.workplace.path, bytes: last?.bytes ?? 0 },
    });
  }

  function hasRoomFor(bytes: number): boolean {
    const held = [...ready.values()].reduce((sum, { made }) => sum + (made?.bytes ?? 0), 0);
    const { bavail, bsize } = statfsSync(home.worktrees);
    return held + bytes <= Math.min(MOST_BYTES, (bavail * bsize + held) * LARGEST_SHARE);
  }

  /** Whether it has made one, so that another may be due. */
  async function serve(project: ProjectInUse): Promise<boolean> {
    const next = await tidyProject(context, project);
    if (!next || ready.size >= MOST_IN_ALL || !hasRoomFor(project.last.bytes)) return false;
    const recipe = await next();
    if (isStopped || !projects.has(recipe.ready.projectId)) return false;
    const { fault, needsItsJob, bytes } = (await makeAhead(context, recipe, project.last.path)) ?? {};
    const { conditions, commit, path } = recipe.ready;
    if (fault) project.failures.add(needsItsJob ? conditions : `${conditions} ${commit}`);
    if (fault) log.info({ project: recipe.site.repo.path, reason: fault }, 'its set-up does not run ahead');
    if (bytes === undefined) return false;
    (projects.get(recipe.ready.projectId) ?? project).last = { path, bytes };
    return true;
  }

  const worker = createWorker(async () => {
    for (const [id, { starts }] of projects) {
      for (const [jobId, at] of starts) if (Date.now() - at > IDLE_MS) starts.delete(jobId);
      if (starts.size === 0) projects.delete(id);
    }
    for (const one of ready.values())
      if (!projects.has(one.projectId) || !hasRoomFor(0)) await one.remove().catch(warn);
    for (const [id, project] of [...projects])
      await serve(project).then(
        (hasMade) => hasMade && !soon && worker.wake(),
        (error) => {
          warn(error);
          projects.delete(id);
          wakeSoon();
        },
      );
  }, warn);

  function wakeSoon(): void {
    soon ??= setTimeout(() => {
      soon = undefined;
      worker.wake();
    }, AFTER_START_MS).unref();
  }

  /** A merge must not wait for a set-up that has a low priority. */
  async function clearWayForMerge(jobId: string): Promise<void> {
    const folder = ready.get(nameOfFolder(mergeFolderOf(context, (await getJob(store.db, jobId)).projectId)));
    if (!folder?.made) await folder?.remove();
  }

  function onEvent({ type, jobId, json }: EventRow): void {
    if (type === 'ready.freed') projects.clear();
    if (jobId && ['agent.started', 'shell.ended'].includes(type)) learnFrom(jobId).then(wakeSoon, warn);
    if (projects.size === 0 || !/^(job\.(created|state)|config\.changed|project\.added)$/.test(type)) return;
    if (jobId && JSON.parse(json).state === 'merging') clearWayForMerge(jobId).catch(warn);
    wakeSoon();
  }

  const unlisten = store.listen((events) => events.forEach(onEvent));
  const isDue = ({ base, starts }: ProjectInUse) =>
    base.mayHaveMoved || Date.now() - Math.min(...starts.values()) > IDLE_MS;
  const poll = setInterval(() => [...projects.values()].some(isDue) && worker.wake(), POLL_MS);
  listLeftovers(context);
  worker.wake();
  return {
    async stop() {
      isStopped = true;
      unlisten();
      clearInterval(poll);
      clearTimeout(soon);
      await Promise.all([worker.stop(), ...[...ready.values()].map((one) => one.remove().catch(warn))]);
    },
  };
}
