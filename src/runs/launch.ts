import { mkdirSync } from 'node:fs';
import { eq } from 'drizzle-orm';
import { until } from '../async/until.ts';
import type { Context } from '../context.ts';
import { isDatabaseError } from '../db/errors.ts';
import { digestOf } from '../digest.ts';
import { newToken, replaceFile } from '../home/create.ts';
import { installed } from '../install.ts';
import { claim } from '../process/claim.ts';
import { messageOf, Refusal } from '../refusal.ts';
import { endRun } from './end.ts';
import { filesOf, folderOf, runnerOf } from './folder.ts';
import { PROTOCOL_VERSION, type RunSpec } from './protocol.ts';
import { purposeOf, type RunHooks } from './purpose.ts';
import { type Run, runs } from './tables.ts';
import { windowName } from './window-name.ts';

const RUNNER_START_MS = 30_000;

/** Opens an admitted run's window. Safe to call again at any point: only one runner can claim the run. */
export async function launchRun(context: Context, hooks: RunHooks, run: Run): Promise<void> {
  const { home, store } = context;
  if (runnerOf(home, run.id)) return;
  try {
    await openWindow(context, hooks, run);
  } catch (error) {
    if (isDatabaseError(error)) throw error;
    await store.transact((tx) =>
      endRun(tx, hooks, run.id, { outcome: 'failed', cause: 'launch', message: messageOf(error) }),
    );
    // A window that opens after all must find the run taken.
    claim(filesOf(home, run.id).claim);
  }
}

async function openWindow(context: Context, hooks: RunHooks, run: Run): Promise<void> {
  const { home, store, tmux } = context;
  const files = filesOf(home, run.id);
  mkdirSync(folderOf(home, run.id), { recursive: true, mode: 0o700 });
  // A run keeps its first token and spec: a runner from before a crash may be starting with them right now.
  let title = '';
  if (run.tokenDigest === null) {
    const token = newToken();
    const assignment = await purposeOf(hooks, run).prepare(context, run);
    const spec: RunSpec = {
      version: PROTOCOL_VERSION,
      runId: run.id,
      jobId: run.jobId,
      api: { socket: home.apiSocket, token },
      ...assignment,
    };
    replaceFile(files.spec, JSON.stringify(spec));
    await store.transact((tx) =>
      tx.db
        .update(runs)
        .set({ tokenDigest: digestOf(token) })
        .where(eq(runs.id, run.id)),
    );
    title = assignment.title;
  }
  await tmux.openWindow(windowName(run.jobId, title), [process.execPath, installed('dist', 'runner.cjs'), files.spec]);
  // tmux reports success even if the program never starts.
  if (!(await until(() => runnerOf(home, run.id) !== undefined, RUNNER_START_MS))) {
    throw new Refusal('unavailable', 'The runner did not start in its tmux window. Run: muxcrew doctor');
  }
}
