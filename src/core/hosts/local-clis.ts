import type { Engine } from '../../engines/contract.ts';
import { Registry } from '../../engines/plugin-api/registry.ts';
import { Probes, useCli } from '../../engines/probe.ts';
import { outcomeForJob } from '../../engines/self-test/outcomes.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Environment } from '../../system/process/environment.ts';
import { sandboxFault } from '../../system/sandbox/probe.ts';
import { personsRules } from '../projects/cli-settings.ts';
import type { Clis } from './machine.ts';
import { THIS_MACHINE } from './names.ts';

/** The agent CLIs of the machine that this code runs on. */
export class LocalClis extends Probes implements Clis {
  readonly host = THIS_MACHINE;
  readonly sandboxFault = sandboxFault;
  private readonly home: Home;

  constructor(home: Home) {
    super();
    this.home = home;
  }

  async chooseModel(engine: Engine, wanted: string | undefined, env: Environment) {
    const { chooseModel } = engine;
    return chooseModel ? useCli(engine, env, (cli) => chooseModel(cli, wanted)) : wanted;
  }

  async prepareModel(engine: Engine, model: string, env: Environment) {
    const { prepareModel } = engine;
    return prepareModel && useCli(engine, env, (cli) => prepareModel(cli, model));
  }

  async failedSelfTest(engine: Engine, env: Environment) {
    // The engines for local models are another engine's CLI.
    const cli = engine.selfTest && new Registry().engines.find((one) => one.selfTest === engine.selfTest);
    const tested = cli ?? (engine.selfTest && engine);
    if (!tested) return undefined;
    const { version, path } = await this.status(engine, env);
    const outcome = path ? await outcomeForJob(this.home, tested, version, env) : undefined;
    if (!outcome?.failed) return undefined;
    const advice = `Install version ${tested.testedVersion}, or to test it again: muxcrew doctor --engines`;
    return {
      failed: outcome.failed,
      text: `In a test, ${tested.name} ${version ?? 'of this version'} ${outcome.detail}. ${advice}`,
    };
  }

  async personsRules({ project }: Engine, isBeside: boolean, env: Environment) {
    // A CLI applies the paths in the person's rules only to the folder in which it starts.
    return project ? personsRules(isBeside ? { ...project, keepsPersonsDenials: false } : project, env) : {};
  }
}
