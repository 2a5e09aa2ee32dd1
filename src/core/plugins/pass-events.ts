import { eq, sql } from 'drizzle-orm';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { EventRow } from '../../system/db/store.ts';
import type { Context, Stoppable } from '../context.ts';
import { projects } from '../projects/tables.ts';
import type { Instance } from './instance.ts';

const MOST_WAITING = 10_000;

/** Each plugin gets events in their order, one at a time. A repository's own gets only those of its jobs. */
export function passEventsOn({ store, log }: Context, plugins: { all: Instance[] }): Stoppable {
  const waiting = new Map<Instance, EventRow[]>();
  const sender = createWorker(
    async (plugin: Instance) => {
      const events = waiting.get(plugin) ?? [];
      waiting.delete(plugin);
      for (const { jobId, runId, json } of events) {
        const [project] = jobId
          ? await store.db
              .select()
              .from(projects)
              .where(eq(projects.id, sql`(select project_id from jobs where id = ${jobId})`))
          : [];
        if (plugin.project && plugin.project.id !== project?.id) continue;
        await plugin
          .call(['hooks', 'onEvent'], [{ ...JSON.parse(json), jobId, runId: runId ?? null }], project?.path)
          .catch(() => {});
      }
    },
    (error) => log.error({ error: messageOf(error) }, 'events for plugins'),
  );
  const unlisten = store.listen((events) => {
    for (const plugin of plugins.all.filter((one) => one.state === 'on' && one.hasHook('onEvent'))) {
      // Plugins' own events are left out, or one that notifies on each event would loop for ever.
      const queue = [...(waiting.get(plugin) ?? []), ...events.filter(({ type }) => !type.startsWith('plugin.'))];
      waiting.set(plugin, queue);
      if (queue.length > MOST_WAITING) plugin.switchOff(`onEvent is over ${MOST_WAITING} events behind`);
      sender.wake(plugin);
    }
  });
  return {
    async stop() {
      unlisten();
      void sender.stop();
    },
  };
}
