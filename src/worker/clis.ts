import { loadOf } from '../core/hosts/load.ts';
import type { LocalClis } from '../core/hosts/local-clis.ts';
import type { Findings, Requests } from '../core/hosts/protocol.ts';
import type { Engine } from '../engines/contract.ts';
import { type CustomEngines, enginesOfConfig, Registry } from '../engines/plugin-api/registry.ts';
import { messageOf, Refusal } from '../lib/refusal.ts';
import type { Home } from '../system/home/paths.ts';
import type { Environment } from '../system/process/environment.ts';
import { requireVersion } from '../system/process/versions.ts';

const enginesWith = (custom: CustomEngines) => new Registry(enginesOfConfig(custom)).engines;

/** What the daemon asks about this machine and its agent CLIs. */
export function cliCalls(home: Home, clis: LocalClis, loginEnvironment: () => Promise<Environment>) {
  const about =
    <Input extends Requests['models']>(ask: (engine: Engine, env: Environment, input: Input) => Promise<unknown>) =>
    async (input: Input) => {
      const engine = enginesWith(input.customEngines).find(({ id }) => id === input.engine);
      if (!engine)
        throw new Refusal('conflict', `The engine ${input.engine} comes from a plugin, and runs on no other host.`);
      return ask(engine, await loginEnvironment(), input);
    };

  return {
    load: () => loadOf(home),
    async inspect({ customEngines }: Requests['inspect']): Promise<Findings> {
      const env = await loginEnvironment();
      const [programs, sandboxFault = null, engines] = await Promise.all([
        Promise.allSettled([requireVersion('git', env), requireVersion('tmux', env)]),
        clis.sandboxFault(env),
        Promise.all(
          enginesWith(customEngines).map(async (engine) => ({ id: engine.id, ...(await clis.status(engine, env)) })),
        ),
      ]);
      const faults = programs.flatMap((one) => (one.status === 'rejected' ? messageOf(one.reason) : []));
      return { fault: faults.join('\n') || null, sandboxFault, engines, load: loadOf(home) };
    },
    engineStatus: about((engine, env, { isAfresh }: Requests['engineStatus']) => {
      if (isAfresh) clis.forget(engine.id);
      return clis.status(engine, env);
    }),
    models: about((engine, env) => clis.models(engine, env)),
    chooseModel: about((engine, env, { wanted }: Requests['chooseModel']) => clis.chooseModel(engine, wanted, env)),
    prepareModel: about((engine, env, { model }: Requests['prepareModel']) => clis.prepareModel(engine, model, env)),
    failedSelfTest: about((engine, env) => clis.failedSelfTest(engine, env)),
    personsRules: about((engine, env, { isBeside }: Requests['personsRules']) =>
      clis.personsRules(engine, isBeside, env),
    ),
    sandboxFault: async () => clis.sandboxFault(await loginEnvironment()),
  };
}
