import { eq } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { trustedServers } from '../../core/mcp/trust.ts';
import { filesOf, folderOf } from '../../core/runs/folder.ts';
import { type Run, runs } from '../../core/runs/tables.ts';
import { sessionCost } from '../../core/spend/totals.ts';
import type { Launch } from '../../engines/contract.ts';
import { OWN_SERVER } from '../../engines/policy/tool-list.ts';
import type { Policy } from '../../engines/policy/types.ts';
import { installed } from '../../install.ts';
import type { Site } from '../jobs/site.ts';
import { isThread, onlyReads, ownerOf } from '../jobs/types.ts';
import { warnOnJob } from '../jobs/write.ts';
import { foreignPlugins } from '../starting/cli-plugins.ts';
import { engineById } from './engine-choice.ts';
import { pendingCopy } from './handover.ts';
import { privatePathsOf } from './private-paths.ts';

import { modelOfTier } from './tiers.ts';

/** How a job's CLI is started for one run. */
export async function launchFor(
  context: AgentContext,
  site: Site,
  run: Run,
): Promise<Omit<Launch, 'instructions'> & Pick<Policy, 'privatePaths'>> {
  const { db } = context.store;
  const { job, workplace } = site;
  const { servers, notice } = await trustedServers(db, job.projectId, job.survey.mcp);
  const isReadOnly = onlyReads(job);
  if (notice && !isThread(job)) await warnOnJob(context, job.id, notice);
  const launch = {
    cwd: workplace.path,
    otherFolders: site.others.map((one) => one.workplace.path),
    ...(await resolveModel(context, site, run)),
    sessionId: job.sessionId ?? pendingCopy(job)?.sessionId ?? null,

    backgroundMs: site.settings.background_seconds * 1000,
    allowsPlugins: site.settings.allow_cli_plugins,
    isReadOnly,
    privatePaths: isReadOnly && isThread(job) ? await privatePathsOf(site) : undefined,
    // Nothing tells which of a server's tools change something.
    mcpServers: isReadOnly ? {} : servers,
    sessionUsd: job.sessionId ? await sessionCost(db, ownerOf(job), job.id, job.sessionId) : 0,
    scratch: folderOf(context.home, run.id),
  };
  const [foreign] = launch.allowsPlugins
    ? await foreignPlugins(site, await engineById(context, job.engine), launch)
    : [];
  if (foreign)
    await warnOnJob(
      context,
      job.id,
      `allow_cli_plugins does not apply: the work that this job began with changes ${foreign}.`,
    );
  return { ...launch, allowsPlugins: launch.allowsPlugins && !foreign };
}

async function resolveModel(
  context: AgentContext,
  { job, workplace: { env } }: Site,
  run: Run,
): Promise<Pick<Launch, 'model' | 'served'>> {
  const engine = await engineById(context, job.engine);
  const wanted = run.tier ? await modelOfTier(context, engine, run.tier, env) : (job.model ?? undefined);
  // A job that was filed while its engine was out of order or its host away has had no model chosen or tried.
  const model = (await context.clis.chooseModel(engine, wanted, env)) ?? null;
  if (model !== run.model)
    await context.store.transact((tx) => tx.db.update(runs).set({ model }).where(eq(runs.id, run.id)));
  const served = model ? await context.clis.prepareModel(engine, model, env) : undefined;
  if (served?.remoteHost)
    await warnOnJob(
      context,
      job.id,
      `${model} runs at ${served.remoteHost}, not on this machine. Its cost is unknown.`,
    );
  return { model, served };
}

/** It is given the path of the run's ticket, so that the token is in no argument. */
export function ownServer({ home }: Context, run: Run): Launch['mcpServers'] {
  const args = [installed('dist', 'tools.js'), filesOf(home, run.id).ticket];
  return { [OWN_SERVER]: { type: 'stdio', command: process.execPath, args, env: {} } };
}
