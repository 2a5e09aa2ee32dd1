import type { Engine } from '../../engines/contract.ts';
import { type CustomEngines, enginesOfConfig, Registry } from '../../engines/plugin-api/registry.ts';
import type { EngineStatus } from '../../engines/probe.ts';
import type { Connection } from './connection.ts';
import type { Clis } from './machine.ts';
import type { Findings } from './protocol.ts';

/** A good answer is used again for this long, since each question costs a round trip. */
const GOOD_FOR_MS = 60_000;

const NOTHING_KNOWN = { path: null, warning: null, version: null, isLoggedIn: null, login: null };

const ofPlugin = ({ name }: Engine): EngineStatus => ({
  ...NOTHING_KNOWN,
  fault: `${name} comes from a plugin, so it runs only on this machine. Use --host local.`,
});

const onHost = (host: string, status: EngineStatus): EngineStatus => ({
  ...status,
  fault: status.fault && `On ${host}: ${status.fault}`,
  warning: status.warning && `On ${host}: ${status.warning}`,
});

/** The agent CLIs of another machine, with that machine's logins and environment. */
export class RemoteClis implements Clis {
  readonly host: string;
  private readonly worker: Connection;
  private readonly customEngines: () => Promise<CustomEngines>;
  private readonly good = new Map<string, { at: number; answer: unknown }>();
  private readonly doubted = new Set<string>();

  constructor(worker: Connection, customEngines: () => Promise<CustomEngines>) {
    this.host = worker.host;
    this.worker = worker;
    this.customEngines = customEngines;
  }

  async status(engine: Engine): Promise<EngineStatus> {
    const about = await this.about(engine);
    if (!new Registry(enginesOfConfig(about.customEngines)).engines.some(({ id }) => id === engine.id))
      return ofPlugin(engine);
    const ask = () => this.worker.call('engineStatus', { ...about, isAfresh: this.doubted.delete(engine.id) });
    return onHost(this.worker.host, await this.remembering(`status ${engine.id}`, ask, ({ fault }) => !fault));
  }

  async models(engine: Engine) {
    return this.worker.call('models', await this.about(engine));
  }

  async chooseModel(engine: Engine, wanted: string | undefined) {
    if (!engine.chooseModel) return wanted;
    return (await this.worker.call('chooseModel', { ...(await this.about(engine)), wanted })) ?? undefined;
  }

  async prepareModel(engine: Engine, model: string) {
    if (!engine.prepareModel) return undefined;
    return (await this.worker.call('prepareModel', { ...(await this.about(engine)), model })) ?? undefined;
  }

  async failedSelfTest(engine: Engine) {
    return (engine.selfTest && (await this.worker.call('failedSelfTest', await this.about(engine)))) || undefined;
  }

  async personsRules(engine: Engine, isBeside: boolean) {
    return engine.project ? this.worker.call('personsRules', { ...(await this.about(engine)), isBeside }) : {};
  }

  async sandboxFault() {
    const fault = await this.remembering(
      'sandbox',
      () => this.worker.call('sandboxFault', null),
      (found) => !found,
    );
    return fault ? `On ${this.worker.host}: ${fault}` : undefined;
  }

  forget(engineId: string): void {
    this.good.delete(`status ${engineId}`);
    this.doubted.add(engineId);
  }

  private async about({ id }: Engine) {
    return { engine: id, customEngines: await this.customEngines() };
  }

  private async remembering<Value>(key: string, ask: () => Promise<Value>, isGood: (answer: Value) => boolean) {
    const known = this.good.get(key);
    if (known && Date.now() - known.at < GOOD_FOR_MS) return known.answer as Value;
    const answer = await ask();
    if (isGood(answer)) this.good.set(key, { at: Date.now(), answer });
    return answer;
  }
}

/** For filing a job whose machine cannot be asked yet. It has an engine if any of these hosts had it at the last look. */
export function clisFromMemory(host: string, hosts: { name: string; findings: Findings }[], local?: Clis): Clis {
  return {
    host,
    isFromMemory: true,
    async status(engine, env) {
      const statuses = hosts.flatMap(({ name, findings }) =>
        findings.engines.flatMap(({ id, ...status }) => (id === engine.id ? onHost(name, status) : [])),
      );
      return (
        statuses.find(({ fault }) => !fault) ?? (await local?.status(engine, env)) ?? statuses[0] ?? ofPlugin(engine)
      );
    },
    models: async () => ({ names: [], byPrice: [] }),
    chooseModel: async (_engine, wanted) => wanted,
    prepareModel: async () => undefined,
    failedSelfTest: async () => undefined,
    personsRules: async () => ({}),
    sandboxFault: async () => undefined,
    forget() {},
  };
}
