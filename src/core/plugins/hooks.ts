import type { Hooks } from '../../engines/plugin-api/api.ts';
import type { PluginRef } from '../../engines/plugin-api/protocol.ts';
import { describeFault } from '../../engines/plugin-api/thread.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { AgentContext } from '../agent-context.ts';
import type { Project } from '../projects/tables.ts';
import type { Instance } from './instance.ts';

/** The plugins with this hook. One that has failed refuses, since to go on without it would be a weaker guard. */
async function guardsWith(context: AgentContext, project: Project, hook: keyof Hooks): Promise<Instance[]> {
  const guards = (await context.plugins.sync(context, project)).filter((one) => one.hasHook(hook));
  const failed = guards.find(({ state }) => state === 'failed');
  if (failed) throw new Refusal('unavailable', `A guard has failed. ${describeFault(failed.name, failed.fault ?? '')}`);
  return guards;
}

/** What a runner loads for itself, so that it needs no daemon. */
export async function pluginsForRun(
  context: AgentContext,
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
  context: AgentContext,
  project: Project,
  describe: () => Promise<Parameters<NonNullable<Hooks['beforeMerge']>>[0]>,
): Promise<void> {
  for (const guard of await guardsWith(context, project, 'beforeMerge')) {
    const merge = await describe();
    const objection = await guard.call<{ refuse?: string } | undefined>(
      ['hooks', 'beforeMerge'],
      [merge],
      project.path,
    );
    if (objection)
      throw new Refusal('forbidden', `the plugin ${guard.name} refused it: ${objection.refuse ?? 'it gave no reason'}`);
  }
}

export async function readersFor(context: AgentContext, project: Project): Promise<Record<string, string>> {
  await context.plugins.sync(context, project);
  return Object.fromEntries(
    context.plugins
      .working(project)
      .flatMap(({ offer, ref }) => offer?.documents.map((extension) => [extension, ref?.entry ?? '']) ?? []),
  );
}
