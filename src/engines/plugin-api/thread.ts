import { MessageChannel, Worker } from 'node:worker_threads';
import { installed } from '../../install.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { FromPlugin, PluginRef, ToPlugin } from './protocol.ts';

const USUAL_TIMEOUT_SECONDS = 10;
/** Compiling it can take a while on a busy machine. */
const LEAST_FIRST_MS = 15_000;
const MOST_MEMORY_MB = 512;

export interface Owner {
  confirm(question: string, details: string): Promise<boolean>;
  notify(text: string): void;
  /** It has thrown or hung, and is ended. */
  onFault(fault: string): void;
}

/** One plugin, in a thread that is ended at its first fault. */
export class PluginThread {
  private readonly ref: PluginRef;
  private readonly owner: Owner;
  private readonly worker: Worker;
  private readonly pending = new Map<
    number,
    { what: string; resolve(result: never): void; reject(error: Error): void; timer: NodeJS.Timeout }
  >();
  private ending: Refusal | undefined;
  private count = 0;
  private readonly channel = new MessageChannel();
  /** For each open question, the call that has asked it. */
  private readonly asking = new Map<number, number>();

  constructor(ref: PluginRef, env: Environment, owner: Owner) {
    this.ref = ref;
    this.owner = owner;
    this.worker = new Worker(installed('dist', 'plugin-thread.js'), {
      workerData: { ...ref, port: this.channel.port2 },
      transferList: [this.channel.port2],
      env,
      resourceLimits: { maxOldGenerationSizeMb: MOST_MEMORY_MB },
    });
    this.channel.port1.on('message', (message: FromPlugin) => this.take(message));
    this.worker.on('error', (error) => this.fail(`it threw: ${messageOf(error)}`));
    this.worker.on('exit', () => this.fail('it exited'));
  }

  /** An empty path loads it, and gives its offer. */
  call<Result>(path: (string | number)[], args: unknown[] = [], project?: string): Promise<Result> {
    if (this.ending) return Promise.reject(this.ending);
    const [id, what] = [++this.count, path.join('.') || 'loading'];
    const limitMs = Math.max(
      id === 1 ? LEAST_FIRST_MS : 0,
      1000 * Number(this.ref.settings.timeout_seconds ?? USUAL_TIMEOUT_SECONDS),
    );
    // The time that a person takes to answer does not count.
    const timer = setTimeout(
      () =>
        [...this.asking.values()].includes(id)
          ? timer.refresh()
          : this.fail(`${what} took over ${limitMs / 1000} seconds`),
      limitMs,
    );
    this.send({ id, path, args, project });
    return new Promise((resolve, reject) => this.pending.set(id, { what, resolve, reject, timer }));
  }

  stop(why = `The plugin ${this.ref.name} was reloaded meanwhile. Try again.`): void {
    this.ending ??= new Refusal('unavailable', why);
    void this.worker.terminate();
    for (const { reject, timer } of this.pending.values()) {
      clearTimeout(timer);
      reject(this.ending);
    }
    this.pending.clear();
  }

  fail(cause: string): void {
    if (this.ending) return;
    // Its copy's path would mean nothing to its author.
    const fault = cause
      .replaceAll(this.ref.entry.replace(/[^/]*$/, ''), '')
      .split('\nRequire stack', 1)
      .join()
      .slice(0, 1000);
    this.owner.onFault(fault);
    this.stop(describeFault(this.ref.name, fault));
  }

  private send = (message: ToPlugin) => this.channel.port1.postMessage(message);

  private take(message: FromPlugin): void {
    if ('notify' in message) return void this.owner.notify(message.notify);
    if ('confirm' in message) return void this.ask(message);
    const call = this.pending.get(message.id);
    if (message.error !== undefined) return void this.fail(`${call?.what} threw: ${message.error}`);
    this.pending.delete(message.id);
    clearTimeout(call?.timer);
    call?.resolve(message.result as never);
  }

  private async ask({ confirm, forCall, question, details }: Extract<FromPlugin, { confirm: number }>): Promise<void> {
    // Every job waits while a plugin loads.
    if (this.pending.get(forCall)?.what.startsWith('loaders')) return this.fail('a loader cannot confirm');
    this.asking.set(confirm, forCall);
    await this.owner.confirm(question, details).then(
      (isYes) => this.send({ confirmed: confirm, isYes }),
      (error) => this.fail(`its question failed: ${messageOf(error)}`),
    );
    this.asking.delete(confirm);
    this.pending.get(forCall)?.timer.refresh();
  }
}

export function describeFault(name: string, fault: string): string {
  return `The plugin ${name} is switched off: ${fault}. Mend or remove it, or try it again with: muxcrew plugin check ${name}`;
}
