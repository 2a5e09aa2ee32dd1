import { homedir } from 'node:os';
import type { Context } from '../context.ts';
import type { Tx } from '../db/store.ts';
import { rulesFor } from '../projects/grants.ts';
import { requireAllowedMode } from '../projects/settings.ts';
import type { Exit } from '../runs/protocol.ts';
import type { Purpose } from '../runs/purpose.ts';
import { lastLines } from '../text/clip.ts';
import { assign } from './furnish.ts';
import { launchFor } from './launch.ts';
import { plansOf, submitPlan } from './plan.ts';
import { freePort } from './port.ts';
import { CONTINUE, LOST_CONVERSATION, PLAN_REQUEST } from './prompts.ts';
import { briefOf, getJob, moveJob, noteOnJob, updateJob } from './rows.ts';
import { type Site, siteOf } from './site.ts';
import { passOn, startWork, type WorkInput } from './start-work.ts';
import type { Job } from './tables.ts';
import { withdrawUnneededTrust } from './trust.ts';
import { ensureWorktree } from './worktree.ts';

/** An agent doing its job, or planning it. */
export const work: Purpose = {
  async prepare(context, run) {
    const { db } = context.store;
    const site = await siteOf(context, await getJob(db, run.jobId));
    const { job, project, settings, workplace } = site;
    requireAllowedMode(project, settings);
    const [rules, opening, port] = await Promise.all([
      rulesFor(db, job, settings),
      job.sessionId ? [] : briefOf(db, job.id).then((brief) => [brief]),
      job.port ?? freePort(db),
      project.inPlace || ensureWorktree(context, site),
    ]);
    await announce(context, site, port);
    return assign(site, workplace.path, {
      kind: 'agent',
      engine: job.engine,
      customEngines: (await context.config.current()).engines ?? {},
      prompt:
        [...opening, ...(run.input as WorkInput).messages, ...(job.isPlanning ? [PLAN_REQUEST] : [])].join('\n\n') ||
        CONTINUE,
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

  async onEnd(tx, run, exit, unsaid) {
    if (run.heldFor) await withdrawUnneededTrust(tx, run.heldFor);
    const before = await getJob(tx.db, run.jobId);
    const isSessionLost = exit.outcome === 'failed' && exit.cause === 'session_missing';
    const wasHeard = exit.outcome === 'succeeded' || (run.sessionId !== null && !isSessionLost);
    const remembered = await updateJob(tx, before, {
      sessionId: isSessionLost ? null : (run.sessionId ?? before.sessionId),
    });
    const job = await passOn(tx, remembered, [...(wasHeard ? [] : (run.input as WorkInput).messages), ...unsaid]);
    if (job.runId !== run.id) return;
    if (isSessionLost && before.sessionId) {
      noteOnJob(tx, job.id, 'The CLI no longer has this conversation, so a new one starts from the brief.', 'warning');
      const plan = (await plansOf(tx.db, job.id)).findLast(({ approved }) => approved);
      await startWork(tx, job, {
        unsaid: [LOST_CONVERSATION, ...(plan ? [`The approved plan:\n\n${plan.text}`] : []), ...job.unsaid],
      });
    } else await concludeWork(tx, job, exit);
  },
};

async function concludeWork(tx: Tx, job: Job, exit: Exit): Promise<void> {
  if (exit.outcome !== 'succeeded') await moveJob(tx, job, 'failed', { runId: null, reason: describeFailure(exit) });
  else if (job.unsaid.length > 0) await startWork(tx, job, { summary: exit.text });
  else if (job.isPlanning) await submitPlan(tx, job, exit.text);
  else await moveJob(tx, job, 'checking', { runId: null, summary: exit.text, check: null });
}

export function describeFailure(exit: Exclude<Exit, { outcome: 'succeeded' }>): string {
  if (exit.outcome === 'stopped') return 'it was stopped';
  if (exit.outcome === 'interrupted') return `interrupted: ${exit.message}`;
  const message = exit.cause === 'setup' ? `setup failed. ${exit.message}` : exit.message;
  return exit.output?.trim() ? `${message}:\n${lastLines(exit.output.slice(-2000), 15)}` : message;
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
