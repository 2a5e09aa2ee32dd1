import type { AgentContext } from '../../core/agent-context.ts';
import { onHost } from '../../core/context.ts';
import { stopRuns } from '../../core/runs/queue.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Environment } from '../../system/process/environment.ts';
import { chooseEngine } from '../conversations/engine-choice.ts';
import { startWork } from '../conversations/start-work.ts';
import { previewIdOf } from '../jobs/preview-of.ts';
import { siteOf, sitesOf } from '../jobs/site.ts';
import { stopMembers } from '../jobs/stop.ts';
import { type AgentJob, findCheckout, isTask } from '../jobs/types.ts';
import { moveJob } from '../jobs/write.ts';
import { stopService } from '../services/start.ts';
import { chooseHost } from './choose.ts';
import { hostOf, setHost } from './set-host.ts';

/** The host that the job would have, if that is another than now. It refuses one where the job could not run. */
export async function newHostFor(
  context: AgentContext,
  job: AgentJob,
  asked: string | undefined,
  engine: string,
  env: Environment,
) {
  if (asked === undefined || asked === hostOf(job)) return undefined;
  if (!isTask(job)) {
    const words = `${job.id} is of the kind ${job.kind}, which has no host of its own.`;
    throw new Refusal('conflict', words, { host: words });
  }
  const repositories = (await sitesOf(context, await siteOf(context, job))).flatMap(({ job: part, repo }) => {
    const checkout = findCheckout(part);
    return checkout ? { ...repo, base: checkout.base, neighbours: part.survey.neighbours } : [];
  });
  const { host } = await chooseHost(context, { asked }, repositories);
  const { fault } = await chooseEngine(onHost(context, host, job.id), engine, env);
  if (fault) throw new Refusal('unavailable', fault, { host: fault });
  return host === hostOf(job) ? undefined : host;
}

/** Gives the job its new host. Whatever of it runs is stopped, and starts again there. */
export async function moveToHost(tx: Tx, before: AgentJob, host: string): Promise<AgentJob> {
  const job = await setHost(tx, before, host);
  await stopService(tx, previewIdOf(job.id), 'since its job has moved');
  if (!job.runId || job.state === 'queued') return job;
  await stopRuns(tx, job.id);
  if (job.state === 'checking') return moveJob(tx, job, 'checking', { runId: null });
  await stopMembers(tx, job);
  return startWork(tx, job);
}
