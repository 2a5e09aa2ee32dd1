import { and, eq } from 'drizzle-orm';
import { createWorker, type Worker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { EventRow } from '../../system/db/store.ts';
import type { AgentContext } from '../agent-context.ts';
import type { Stoppable } from '../context.ts';
import { admitRuns } from './admit.ts';
import { createCommandWriter } from './deliver.ts';
import { Follower } from './follow.ts';
import { launchRun } from './launch.ts';
import type { RunHooks } from './purpose.ts';
import { findUnended, isLive } from './queue.ts';
import { runs } from './tables.ts';

const POLL_MS = 2000;

/** Keeps the processes in line with the `runs` table. Starting it is all there is to recovery. */
export function startRuns(context: AgentContext, hooks: RunHooks): Stoppable {
  const { store, config, log } = context;
  const onError = (error: unknown) => log.error({ error: messageOf(error) }, 'runs: will try again');
  const follower = new Follower(context, hooks, onError);
  const commandWriter: Worker<void> = createWorker(
    createCommandWriter(context, (error) => {
      onError(error);
      setTimeout(() => commandWriter.wake(), POLL_MS).unref();
    }),
    onError,
  );
  /** With the machine of each. */
  let launched = new Map<string, string | null>();

  const launcher = createWorker(async (runId: string) => {
    const [run] = await findUnended(store.db, and(eq(runs.id, runId), isLive));
    if (run) await launchRun(context, hooks, run);
  }, onError);

  let nextLiftAt = Number.POSITIVE_INFINITY;
  const admission = createWorker(async () => {
    nextLiftAt = await admitRuns(context, hooks);
    const { id, jobId, purpose, machine, journalOffset, stopRequestedAt } = runs;
    const live = await store.db
      .select({ id, jobId, purpose, machine, journalOffset, stopRequestedAt })
      .from(runs)
      .where(isLive);
    follower.followOnly(live);
    for (const { id } of live) if (!launched.has(id)) launcher.wake(id);
    launched = new Map(live.map(({ id, machine }) => [id, machine]));
    commandWriter.wake();
  }, onError);

  const unlisten = store.listen((events) => {
    if (events.some(({ type }) => type === 'command.sent')) commandWriter.wake();
    if (events.some(canChangeTheQueue)) admission.wake();
  });

  const unlistenToHosts = context.hosts.listen((name) => {
    for (const [id, machine] of launched) if (machine === name) launcher.wake(id);
    commandWriter.wake();
  });

  let settings: unknown;
  const poll = setInterval(async () => {
    follower.poll();
    // An edit by hand can open a slot too.
    const previous = settings;
    settings = await config.current();
    // Compared with the clock each time, since a timer stands still while the machine sleeps.
    if (settings !== previous || Date.now() >= nextLiftAt) admission.wake();
  }, POLL_MS);

  admission.wake();
  return {
    async stop() {
      clearInterval(poll);
      unlisten();
      unlistenToHosts();
      await admission.stop();
      await Promise.all([launcher.stop(), commandWriter.stop(), follower.stop()]);
    },
  };
}

// A run that starts or goes on frees nothing.
function canChangeTheQueue({ type, json }: EventRow): boolean {
  return (
    /^(run\.queued|run\.ended|command\.sent|config\.changed|queue\.changed|host\.changed|job\.edited)$/.test(type) ||
    (type === 'run.state' && JSON.parse(json).state === 'waiting') ||
    // Other jobs may wait for this one.
    (type === 'job.state' && /^(done|failed|cancelled|backlog)$/.test(JSON.parse(json).state))
  );
}
