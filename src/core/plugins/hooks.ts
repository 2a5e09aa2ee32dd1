import { eq, sql } from 'drizzle-orm';
import type { Hooks } from '../../engines/plugin-api/api.ts';
import type { PluginRef } from '../../engines/plugin-api/protocol.ts';
import { describeFault } from '../../engines/plugin-api/thread.ts';
import type { Readers } from '../../knowledge/documents/formats.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { EventRow } from '../../system/db/store.ts';
import type { Context, Stoppable } from '../context.ts';
import type { Project } from '../projects/tables.ts';
import { projects } from '../projects/tables.ts';
import type { Instance } from './instance.ts';

const MOST_WAITING = 10_000;

/** The plugins with this hook. One that has failed refuses, since to go on without it would be a weaker guard. */
async function guardsWith(context: Context, project: Project, hook: keyof Hooks): Promise<Instance[]> {
  const guards = (await context.plugins.sync(context, project)).filter((one) => one.hasHook(hook));
  const failed = guards.find(({ state }) => state === 'failed');
  if (failed) throw new Refusal('unavailable', `A guard has failed. ${describeFault(failed.name, failed.fault ?? '')}`);
  return guards;
}

/** What a runner loads for itself, so that it needs no daemon. */
export async function pluginsForRun(
  context: Context,
  project: Project,
  engine: string,
): Promise<{ guards: PluginRef[]; engine?: PluginRef }> {
  const guards = await guardsWith(context, project, 'beforeToolCall');
  const owner = context.plugins.all.find(
    ({ state, offer }) => state === 'on' && offer?.engines.some(({ id }) => id === engine),
  );
  return { guards: guards.flatMap(({ ref }) => ref ?? []), engine: owner?.ref };
}

export async function requireMergeAllowed(
  context: Context,
  project: Project,
  describe: () => Promise<Parameters<NonNullable<Hooks['beforeMerge']>>[0]>,
): Promise<void> {
  for (const guard of await guardsWith(context, project, 'beforeMerge')) {
    const objection = await guard.call<{ refuse?: string } | undefined>(
      ['hooks', 'beforeMerge'],
      [await describe()],
      project.path,
    );
    if (objection)
      throw new Refusal('forbidden', `the plugin ${guard.name} refused it: ${objection.refuse ?? 'it gave no reason'}`);
  }
}

/** Each plugin gets events in their order, one at a time. A repository's own gets only those of its jobs. */
export function passEventsOn({ store, plugins, log }: Context): Stoppable {
  const waiting = new Map<Instance, EventRow[]>();
  const courier = createWorker(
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
      // A plugin that told of each event would otherwise never hear the last.
      const queue = [...(waiting.get(plugin) ?? []), ...events.filter(({ type }) => !type.startsWith('plugin.'))];
      waiting.set(plugin, queue);
      if (queue.length > MOST_WAITING) plugin.switchOff(`onEvent is over ${MOST_WAITING} events behind`);
      courier.wake(plugin);
    }
  });
  return {
    async stop() {
      unlisten();
      void courier.stop();
    },
  };
}

export async function readersFor(context: Context, project: Project): Promise<Readers> {
  await context.plugins.sync(context, project);
  return Object.fromEntries(
    context.plugins
      .working(project)
      .flatMap(({ offer, ref }) => offer?.documents.map((extension) => [extension, ref?.entry ?? '']) ?? []),
  );
}
