import { statfsSync } from 'node:fs';
import type { Context, Stoppable } from '../../core/context.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { EventRow } from '../../system/db/store.ts';
import { BranchWatch } from '../../system/git/branch-watch.ts';
import { getJob } from '../jobs/find.ts';
import { partsOf } from '../jobs/parts.ts';
import { siteOf } from '../jobs/site.ts';
import { isTask } from '../jobs/types.ts';
import { differingVariables } from './conditions.ts';
import type { ProjectInUse } from './demand.ts';
import { makeAhead } from './make.ts';
import { mergeFolderOf, nameOfFolder } from './merge-folder.ts';
import { listLeftovers } from './notes.ts';
import { tidyProject } from './plan.ts';
import { isPlain } from './take.ts';

/** A job's start has the machine to itself for this long. */
const AFTER_START_MS = 2000;
const FOLLOWED =
  /^(shell\.(started|ended)|agent\.started|run\.ended|job\.(created|state)|config\.changed|project\.added|ready\.freed)$/;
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
  /** The set-ups that are under way, by run. */
  const setups = new Map<EventRow['runId'], string>();
  let soon: NodeJS.Timeout | undefined;
  let isStopped = false;

  /** `passed` is a set-up that the job has just passed. */
  async function learnFrom(jobId: string, passed?: string): Promise<void> {
    const job = await getJob(store.db, jobId);
    const known = projects.get(job.projectId);
    const setup = passed ?? known?.setup;
    const site = setup && isTask(job) && job.cleanup === null ? await siteOf(context, job) : undefined;
    if (!setup || !site || !isPlain(site) || site.settings.setup !== setup || !site.settings.ready_worktrees) return;
    const now = projects.get(job.projectId);
    const { starts = new Map(), failures = new Set<string>(), last } = now ?? {};
    if (now?.setup === setup && starts.has(jobId)) return;
    starts.set(jobId, starts.get(jobId) ?? Date.now());
    const { env } = site.repo;
    const isKnown = [now?.env, now?.otherEnv].some((one) => one && differingVariables(one, env).length === 0);
    if (now?.setup === setup && !isKnown) return void Object.assign(now, { otherEnv: env });
    projects.set(job.projectId, {
      ...{ like: site.job, env, setup, starts, failures },
      base: new BranchWatch(),
      conditions: new Set(),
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
    for (const { projectId } of partsOf(await getJob(store.db, jobId))) {
      const folder = ready.get(nameOfFolder(mergeFolderOf(context, projectId)));
      if (!folder?.made) await folder?.remove();
    }
  }

  function onEvent({ type, jobId, runId, json }: EventRow): void {
    if (!FOLLOWED.test(type)) return;
    const event = JSON.parse(json);
    const command = setups.get(runId);
    if (type === 'shell.started' && event.name === 'set-up') setups.set(runId, event.command);
    if (type === 'shell.ended' || type === 'run.ended') setups.delete(runId);
    if (jobId && command && event.passed) learnFrom(jobId, command).then(wakeSoon, warn);
    if (type === 'ready.freed') projects.clear();
    if (type === 'project.added') listLeftovers(context);
    if (projects.size + ready.size === 0) return;
    if (jobId && type === 'agent.started') learnFrom(jobId).catch(warn);
    if (jobId && event.state === 'merging') clearWayForMerge(jobId).catch(warn);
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
