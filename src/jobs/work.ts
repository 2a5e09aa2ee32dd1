import { homedir } from 'node:os';
import { eq } from 'drizzle-orm';
import type { Context } from '../context.ts';
import { rulesFor } from '../projects/grants.ts';
import { requireAllowedMode } from '../projects/settings.ts';
import { heldReason } from '../runs/holds.ts';
import type { Purpose } from '../runs/purpose.ts';
import { type Run, runs } from '../runs/tables.ts';
import { allowanceUnder } from '../spend/caps.ts';
import { pricesUnder } from '../spend/price-list.ts';
import { budgetsOfJobs } from './caps.ts';
import { endWork } from './end-work.ts';
import { assign } from './furnish.ts';
import { handOver } from './handover.ts';
import { launchFor } from './launch.ts';
import { freePort } from './port.ts';
import { CONTINUE, PLAN_REQUEST } from './prompts.ts';
import { briefOf, getJob, moveJob, noteOnJob, updateJob } from './rows.ts';
import { type Site, siteOf } from './site.ts';
import type { WorkInput } from './start-work.ts';
import { ensureWorktree } from './worktree.ts';

/** An agent doing its job, or planning it. */
export const work: Purpose = {
  async prepare(context, run) {
    const { db } = context.store;
    const site = await siteOf(context, await getJob(db, run.jobId));
    const { job, project, settings, workplace } = site;
    requireAllowedMode(project, settings);
    const { messages } = run.input as WorkInput;
    const [rules, brief, budgetUsd, port] = await Promise.all([
      rulesFor(db, job, settings),
      job.sessionId ? '' : briefOf(db, job.id),
      grantBudget(context, run),
      job.port ?? freePort(db),
      project.inPlace || ensureWorktree(context, site),
    ]);
    await announce(context, site, port);
    const opening = job.sessionId ? [] : [brief, ...(await handOver(context, site.job, messages))];
    const home = await context.config.current();
    return assign(site, workplace.path, {
      kind: 'agent',
      engine: job.engine,
      customEngines: home.engines ?? {},
      prices: pricesUnder(home),
      budgetUsd,
      prompt: [...opening, ...messages, ...(job.isPlanning ? [PLAN_REQUEST] : [])].join('\n\n') || CONTINUE,
      images: job.sessionId ? [] : job.images,
      launch: await launchFor(context, site, run),
      policy: {
        mode: settings.mode,
        root: workplace.path,
        home: context.home.root,
        userHome: workplace.env.HOME ?? homedir(),
        rules,
        alwaysAsk: settings.always_ask,
        neverWrite: settings.never_write,
        isReadOnly: job.isPlanning,
        isUnattended: job.isUnattended,
      },
      limits: { toolCallsPerTurn: settings.max_tool_calls, stallMs: settings.stall_seconds * 1000 },
    });
  },

  async onProgress(tx, run, waitsFor) {
    const job = await getJob(tx.db, run.jobId);
    const state = waitsFor === null ? 'running' : 'waiting';
    if (job.runId === run.id && (job.state !== state || job.reason !== waitsFor))
      await moveJob(tx, job, state, { reason: waitsFor });
  },

  async onHold(tx, run, hold) {
    const job = await getJob(tx.db, run.jobId);
    if (job.runId === run.id)
      await moveJob(tx, job, hold?.ask ? 'waiting' : 'queued', { reason: hold ? heldReason(hold) : null });
  },

  onEnd: endWork,
};

/** Stored, so that the keeper of caps knows what the runner was told. */
async function grantBudget(context: Context, run: Run): Promise<number | null> {
  const { store } = context;
  const usd = allowanceUnder((await budgetsOfJobs(context, store.db, [run.jobId])).get(run.jobId) ?? [], 0);
  if (usd !== null)
    await store.transact((tx) =>
      tx.db
        .update(runs)
        .set({ budgetUsd: usd.toFixed(10) })
        .where(eq(runs.id, run.id)),
    );
  return usd;
}

/** Settles what the job runs with, and says so once. */
async function announce({ store }: Context, site: Site, port: number): Promise<void> {
  const { job, settings } = site;
  if (job.port === port && job.mode === settings.mode) return;
  site.job = await store.transact((tx) => {
    const setup = settings.setup ? `Set-up: ${settings.setup}. ` : '';
    noteOnJob(tx, job.id, `${setup}Check: ${settings.check || 'none'}. Mode: ${settings.mode}. Port: ${port}.`);
    return updateJob(tx, job, { port, mode: settings.mode });
  });
}
