import { startBackgroundTask } from '../../core/background.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { duration } from '../../lib/text/quantities.ts';
import { getAgentJob, selectServices } from '../jobs/find.ts';
import { siteOf } from '../jobs/site.ts';
import { ENDED_STATES } from '../jobs/states.ts';
import type { Status } from '../jobs/status.ts';
import type { Service } from '../jobs/types.ts';
import { unlessMoved } from '../jobs/write.ts';
import { isLivePreview } from './preview.ts';
import { moveService, stopService } from './start.ts';

const WHILE_STARTING_MS = 300;
const WHILE_AWAY_MS = 2000;
/** Less than the time for which the system lists a connection that has closed. */
const WHILE_SERVING_MS = 20_000;

/** Notes when a preview's port opens, and stops it when nobody connects or its job has ended. */
export function startPreviewMonitor(context: Context): Stoppable {
  const { store } = context;
  const usedAt = new Map<string, number>();
  let timer: NodeJS.Timeout | undefined;

  /** Gives the time until its next look. */
  async function look(preview: Service): Promise<number> {
    const job = await getAgentJob(store.db, preview.parentId ?? '');
    const stop = (why: string) => store.transact((tx) => stopService(tx, preview.id, why)).then(() => WHILE_SERVING_MS);
    const site = ENDED_STATES.includes(job.state) ? undefined : await siteOf(context, job).catch(() => undefined);
    if (!site) return stop('with its job');

    const sockets = await context.hosts
      .find(site.machine)
      ?.socketsOn(site.port ?? preview.port)
      .catch(() => undefined);
    // Its host is away.
    if (!sockets) return WHILE_AWAY_MS;
    const key = `${preview.id} ${preview.version}`;
    if (!usedAt.has(key) || sockets.some(({ isListening }) => !isListening)) usedAt.set(key, Date.now());
    const idleMs = site.settings.preview_idle_seconds * 1000;
    const isServing = preview.statusKind === 'serving';
    const listeners = sockets.filter(({ isListening }) => isListening);
    const patienceMs = isServing ? idleMs : Math.max(idleMs, site.settings.setup_timeout_seconds * 1000);
    if (!isServing && preview.state === 'running' && listeners.length > 0) {
      const status: Status = { kind: 'serving', isOpenToNetwork: listeners.some(({ isLoopback }) => !isLoopback) };
      await unlessMoved(context, preview, (tx) => moveService(tx, preview, 'running', { status }));
    } else if (Date.now() - (usedAt.get(key) ?? 0) > patienceMs) {
      return stop(
        isServing
          ? `after ${duration(idleMs)} without a visit`
          : `since nothing has opened port ${site.port ?? preview.port}`,
      );
    }
    return isServing ? Math.min(WHILE_SERVING_MS, idleMs) : WHILE_STARTING_MS;
  }

  async function pass(): Promise<void> {
    clearTimeout(timer);
    const waits = await Promise.all((await selectServices(store.db, isLivePreview)).map(look));
    timer = waits.length > 0 ? setTimeout(() => worker.wake(), Math.min(...waits)) : undefined;
    if (!timer) usedAt.clear();
  }
  const worker = startBackgroundTask(context, {
    name: 'previews',
    pass,
    wakesOn: ({ type }) => type === 'job.preview' || (timer && type === 'job.state'),
  });
  return {
    async stop() {
      await worker.stop();
      clearTimeout(timer);
    },
  };
}
