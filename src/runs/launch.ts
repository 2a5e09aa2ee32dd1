import { existsSync, mkdirSync } from 'node:fs';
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
import { filesOf, folderOf, runnerOf, signalRunner } from './folder.ts';
import { PROTOCOL_VERSION, type RunSpec, type Ticket, WAKE_SIGNAL } from './protocol.ts';
import { purposeOf, type RunHooks } from './purpose.ts';
import { type Run, runs } from './tables.ts';
import { windowName } from './window-name.ts';

const RUNNER_START_MS = 30_000;

/** Gives an admitted run its runner and its spec. It does only what is missing, so it can be called again at any point. */
export async function launchRun(context: Context, hooks: RunHooks, run: Run): Promise<void> {
  const { home, store } = context;
  const halves = await Promise.allSettled([startRunner(context, run), writeSpec(context, hooks, run)]);
  const error = halves.find((half) => half.status === 'rejected')?.reason;
  if (!error) return;
  if (isDatabaseError(error)) throw error;
  await store.transact((tx) =>
    endRun(tx, hooks, run.id, { outcome: 'failed', cause: 'launch', message: messageOf(error) }),
  );
  // A window that opens after all must find the run taken.
  if (!claim(filesOf(home, run.id).claim)) signalRunner(home, run.id, 'SIGTERM');
}

async function startRunner({ home, store, tmux }: Context, run: Run): Promise<void> {
  if (runnerOf(home, run.id)) return;
  const files = filesOf(home, run.id);
  // A run keeps its first ticket: a runner from before a crash may be starting with it right now.
  if (!existsSync(files.ticket)) {
    const token = newToken();
    await store.transact((tx) =>
      tx.db
        .update(runs)
        .set({ tokenDigest: digestOf(token) })
        .where(eq(runs.id, run.id)),
    );
    const ticket: Ticket = {
      version: PROTOCOL_VERSION,
      runId: run.id,
      jobId: run.jobId,
      api: { socket: home.apiSocket, token },
    };
    mkdirSync(folderOf(home, run.id), { recursive: true, mode: 0o700 });
    replaceFile(files.ticket, JSON.stringify(ticket));
  }
  await tmux.openWindow(windowName(run.jobId, ''), [process.execPath, installed('dist', 'runner.cjs'), files.spec]);
  // tmux reports success even if the program never starts.
  if (!(await until(() => runnerOf(home, run.id) !== undefined, RUNNER_START_MS))) {
    throw new Refusal('unavailable', 'The runner did not start in its tmux window. Run: muxcrew doctor');
  }
}

async function writeSpec(context: Context, hooks: RunHooks, run: Run): Promise<void> {
  const { home } = context;
  const file = filesOf(home, run.id).spec;
  if (!existsSync(file)) {
    const spec: RunSpec = { version: PROTOCOL_VERSION, ...(await purposeOf(hooks, run).prepare(context, run)) };
    mkdirSync(folderOf(home, run.id), { recursive: true, mode: 0o700 });
    replaceFile(file, JSON.stringify(spec));
  }
  signalRunner(home, run.id, WAKE_SIGNAL);
}
