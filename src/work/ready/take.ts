import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../core/context.ts';
import type { Ready } from '../../core/projects/ready.ts';
import { messageOf } from '../../lib/refusal.ts';
import { duration } from '../../lib/text/quantities.ts';
import { git } from '../../system/git/run.ts';
import { markAsReady, privateFolder } from '../../system/git/worktree.ts';
import { flush, replaceWorkFile } from '../../system/home/durable.ts';
import type { Site } from '../jobs/site.ts';
import { checkoutOf, startOf } from '../jobs/types.ts';
import { addWarning, noteOnJob, updateJob } from '../jobs/write.ts';
import { isFreePort } from '../workspaces/port.ts';
import { setupDue } from '../workspaces/run-spec.ts';
import { claimBranch } from '../workspaces/worktree.ts';
import { conditionsOf } from './conditions.ts';
import { canServe, moveTo } from './follow.ts';
import { forgetReady } from './notes.ts';

/** Whether a worktree at the base, with nothing beside it, is what the job needs. */
export function isPlain({ job, project, machine, others, settings }: Site): boolean {
  if (project.inPlace || !settings.setup || machine !== null || others.length > 0) return false;
  const { beginning, stackedOn } = checkoutOf(job);
  return !beginning && !stackedOn && !job.survey.neighbours;
}

/** Makes the worktree that is ready for this job its own, and gives its port. One that is not fit is left as it is. */
export async function takeReadyWorktree(context: Context, site: Site): Promise<number | undefined> {
  const { job, workplace } = site;
  const ready = context.ready.get(job.id);
  if (!ready?.made || ready.path !== workplace.path || !isPlain(site) || startOf(job)) return undefined;
  return context.inWorktree(ready.path, () =>
    take(context, site, ready).catch((error): undefined => {
      ready.made = undefined;
      context.log.warn({ job: job.id, error: messageOf(error) }, 'cannot take a ready worktree');
    }),
  );
}

async function take(context: Context, site: Site, ready: Ready): Promise<number | undefined> {
  const { job, repo, workplace, settings } = site;
  const { made, port } = ready;
  const [conditions, hasPort] = await Promise.all([
    conditionsOf(repo, settings, job.survey),
    site.port === null ? isFreePort(context.store.db, port) : site.port === port,
  ]);
  if (!made || conditions !== ready.conditions || !hasPort) return undefined;
  const { branch, start } = await claimBranch(context, site);
  if (!(await canServe(repo, ready, start))) return undefined;
  await moveTo(repo, ready, start);
  const gitFolder = privateFolder(ready.path);
  await git(repo, ['branch', '--no-track', branch, start]);
  // So that the job's own copy knows of the branch, if a worktree has to be made after all.
  Object.assign(checkoutOf(job), { branch, startCommit: start });
  await git(workplace, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  // The hand-in reads there what the agent has done with git.
  rmSync(join(gitFolder, 'logs', 'HEAD'), { force: true });
  const stamp = setupDue(site, ready.path)?.stamp;
  if (stamp) replaceWorkFile(stamp.file, stamp.content);
  await Promise.all([
    flush(join(gitFolder, 'HEAD')),
    context.store.transact(async (tx) => {
      await updateJob(tx, job, { port });
      noteOnJob(tx, job.id, `Its worktree was ready: the set-up passed ${duration(Date.now() - +made.at)} ago.`);
      for (const text of made.warnings) addWarning(tx, job.id, text);
    }),
  ]);
  markAsReady(ready.path);
  forgetReady(context, job.id);
  return port;
}
