import { existsSync } from 'node:fs';
import { installed } from '../../install.ts';
import { until } from '../../lib/async/until.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import { replaceWorkFile } from '../../system/home/durable.ts';
import { claim } from '../../system/process/claim.ts';
import type { AgentContext } from '../agent-context.ts';
import type { Context } from '../context.ts';
import { endRun } from './end.ts';
import { createRunFolder, filesOf, runnerOf, signalRunner } from './folder.ts';
import { listRunPanes } from './panes.ts';
import { PROTOCOL_VERSION, type RunSpec, WAKE_SIGNAL } from './protocol.ts';
import { purposeOf, type RunHooks } from './purpose.ts';
import { findUnended, isForJob } from './queue.ts';
import type { Run } from './tables.ts';
import { windowName } from './window-name.ts';

const RUNNER_START_MS = 30_000;

/** Gives an admitted run its runner and its spec. It does only what is missing, so it can be called again at any point. */
export async function launchRun(context: AgentContext, hooks: RunHooks, run: Run): Promise<void> {
  const { home, store } = context;
  const halves = await Promise.allSettled([startRunner(context, run), writeSpec(context, hooks, run)]);
  const error = halves.find((half) => half.status === 'rejected')?.reason;
  if (!error) return;
  if (isDatabaseOutage(error)) throw error;
  await store.transact((tx) =>
    endRun(tx, hooks, run.id, { outcome: 'failed', cause: 'launch', message: messageOf(error) }),
  );
  // A window that opens after all must find the run taken.
  if (!claim(filesOf(home, run.id).claim)) signalRunner(home, run.id, 'SIGTERM');
}

async function startRunner(context: Context, run: Run): Promise<void> {
  const { home } = context;
  if (runnerOf(home, run.id)) return;
  const files = filesOf(home, run.id);
  await openPane(context, run, [process.execPath, installed('dist', 'runner.cjs'), files.spec]);
  // tmux reports success even if the program never starts.
  if (!(await until(() => runnerOf(home, run.id) !== undefined, RUNNER_START_MS))) {
    throw new Refusal('unavailable', 'The runner did not start in its tmux window. Run: muxcrew doctor');
  }
}

/** Members that work at once share a window, so that they can be seen together. */
function openPane({ store, tmux, inWorktree }: Context, run: Run, argv: [string, string, string]): Promise<void> {
  const { jobId, ownerId } = run;
  if (!ownerId) return tmux.openWindow(windowName(jobId, ''), argv);
  return inWorktree(`window ${ownerId}`, async () => {
    const others = (await findUnended(store.db, isForJob(ownerId))).filter(({ id }) => id !== run.id);
    const beside =
      others.length > 0 && (await listRunPanes(tmux)).findLast(({ runId }) => others.some(({ id }) => id === runId));
    if (!beside || !(await tmux.split(beside.windowId, argv))) await tmux.openWindow(windowName(ownerId, ''), argv);
  });
}

async function writeSpec(context: AgentContext, hooks: RunHooks, run: Run): Promise<void> {
  const { home } = context;
  const file = filesOf(home, run.id).spec;
  if (!existsSync(file)) {
    const spec: RunSpec = { version: PROTOCOL_VERSION, ...(await purposeOf(hooks, run).prepare(context, run)) };
    createRunFolder(home, run.id);
    replaceWorkFile(file, JSON.stringify(spec));
  }
  signalRunner(home, run.id, WAKE_SIGNAL);
}
