import type { AgentTask, TakeoverTask } from '../../src/core/runs/protocol.ts';
import type { Engine, ToolCall } from '../../src/engines/contract.ts';
import type { Host, Objection, Plugin } from '../../src/engines/plugin-api/api.ts';
import type { PluginRef } from '../../src/engines/plugin-api/protocol.ts';
import { enginesOfConfig, Registry } from '../../src/engines/plugin-api/registry.ts';
import { describeFault, PluginThread } from '../../src/engines/plugin-api/thread.ts';
import type { Policy } from '../../src/engines/policy/types.ts';
import { messageOf } from '../../src/lib/refusal.ts';
import type { StepContext } from './step.ts';

export interface GuardedEngine {
  engine: Engine;
  /** The guards' objection to a call, if any. A refusal outranks a question. */
  findObjection(call: ToolCall, policy: Policy): Promise<Objection | undefined>;
}

/** The run's engine and guards, as its spec has fixed them. */
export async function loadGuardedEngine(task: AgentTask | TakeoverTask, context: StepContext): Promise<GuardedEngine> {
  const { customEngines = {}, plugins } = task.kind === 'agent' ? task : {};
  const own = plugins?.engine ? [await loadEngines(plugins.engine, context)] : [];
  const { engines, guards } = new Registry(
    enginesOfConfig(customEngines),
    ...own,
    ...(plugins?.guards ?? []).map((ref) => guardIn(ref, context)),
  );
  const engine = engines.find(({ id }) => id === task.engine);
  if (!engine) throw new Error(`There is no engine "${task.engine}". If a plugin had it, see: muxcrew plugin ls`);
  return {
    engine,
    async findObjection(call, policy) {
      // A guard in a thread gets its host there, and the built-in ones need none.
      const objections = await Promise.all(
        guards.map((guard) => guard({ ...call, policy }, undefined as unknown as Host)),
      );
      return objections.find((one) => one && 'refuse' in one) ?? objections.find(Boolean);
    },
  };
}

/** An engine works on the CLI's stream, so it runs in the runner's own thread. */
async function loadEngines({ name, entry }: PluginRef, { record }: StepContext): Promise<Plugin> {
  const { engines = [] } = await (await import('../../src/engines/plugin-api/load.ts')).loadPlugin(entry);
  const reportingFaults =
    <Args extends unknown[], Result>(what: string, act: (...args: Args) => Result) =>
    (...args: Args): Result => {
      try {
        return act(...args);
      } catch (error) {
        const fault = `${what} threw: ${messageOf(error)}`;
        record({ type: 'plugin.failed', entry, fault });
        throw new Error(describeFault(name, fault));
      }
    };
  return {
    engines: engines.map((engine) => ({
      ...engine,
      command: reportingFaults('command', engine.command.bind(engine)),
      connect: reportingFaults('connect', engine.connect.bind(engine)),
    })),
  };
}

function guardIn(ref: PluginRef, { gitEnv, record }: StepContext): Plugin {
  const thread = new PluginThread(ref, gitEnv, {
    confirm: () => Promise.reject(new Error('beforeToolCall cannot confirm; return { ask: REASON }')),
    notify: (text) => record({ type: 'notice', level: 'info', text: `${ref.name}: ${text.slice(0, 2000)}` }),
    onFault: (fault) => record({ type: 'plugin.failed', entry: ref.entry, fault }),
  });
  // Loaded while the agent starts, and not when its first call waits.
  thread.call([]).catch(() => {});
  const signed = (objection: { ask?: unknown; refuse?: unknown }): Objection =>
    objection.ask && !objection.refuse
      ? { ask: `${objection.ask} (the plugin ${ref.name})` }
      : {
          refuse: `${objection.refuse ?? 'its guard returned something other than { ask } or { refuse }'} (the plugin ${ref.name})`,
        };
  return {
    hooks: {
      beforeToolCall: (call) =>
        thread.call<object | undefined>(['hooks', 'beforeToolCall'], [call], call.policy.root).then(
          (objection) => (objection ? signed(objection) : undefined),
          (error) => ({ refuse: `a guard has failed. ${messageOf(error)}` }),
        ),
    },
  };
}
