import { type ChildProcess, fork } from 'node:child_process';
import type { AgentContext } from '../../core/agent-context.ts';
import { installed } from '../../install.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Methods, ModelSource, Progress, Reply } from './protocol.ts';

const IDLE_MS = Number(process.env.MUXCREW_INDEXER_IDLE_MS ?? 60_000);

interface Pending {
  projectId: string | undefined;
  resolve(result: never): void;
  reject(error: Error): void;
}

/** The daemon's end of the indexer's process, which runs only while there is something to do. */
export class Indexer {
  readonly progress = new Map<string, Progress>();
  /** Why each project's last pass made no vectors. */
  readonly faults = new Map<string, string>();
  model: ModelSource;
  onProgress: (projectId: string) => void = () => {};
  private readonly home: Home;
  private readonly pending = new Map<number, Pending>();
  private child: ChildProcess | undefined;
  private idle: NodeJS.Timeout | undefined;
  private count = 0;

  constructor(home: Home) {
    this.home = home;
    this.model = { models: home.models };
    this.useModelFrom(process.env);
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Takes the model's folder and download address from a caller's environment, which may be newer than the daemon's. */
  useModelFrom({ MUXCREW_MODEL_DIR: folder, HF_ENDPOINT: endpoint }: NodeJS.ProcessEnv): void {
    this.model = {
      models: this.home.models,
      folder: folder || process.env.MUXCREW_MODEL_DIR || undefined,
      endpoint: endpoint || process.env.HF_ENDPOINT || undefined,
    };
  }

  call<Method extends keyof Methods>(
    method: Method,
    input: Parameters<Methods[Method]>[0],
  ): ReturnType<Methods[Method]> {
    clearTimeout(this.idle);
    this.child ??= this.start();
    const id = ++this.count;
    this.child.send({ id, method, input });
    const projectId = method === 'scan' || method === 'embed' ? (input as { projectId: string }).projectId : undefined;
    return new Promise((resolve, reject) => this.pending.set(id, { projectId, resolve, reject })) as ReturnType<
      Methods[Method]
    >;
  }

  stop(): void {
    clearTimeout(this.idle);
    this.child?.kill('SIGKILL');
    this.child = undefined;
  }

  private start(): ChildProcess {
    const child = fork(installed('dist', 'indexer.js'), {
      env: { ...process.env, MUXCREW_HOME: this.home.root },
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    child.on('error', () => {});
    child.on('message', (reply: Reply) => this.take(reply));
    child.on('exit', (code, signal) => {
      if (this.child && this.child !== child) return;
      this.child = undefined;
      const message = `The indexer ended (${signal ?? code}). What it had done is kept. Try again, or see ${this.home.log}`;
      for (const id of this.pending.keys()) this.take({ id, refusal: { code: 'unavailable', message } });
    });
    return child;
  }

  private take(reply: Reply): void {
    if ('progress' in reply) {
      this.progress.set(reply.projectId, reply.progress);
      return void this.onProgress(reply.projectId);
    }
    const { projectId, resolve, reject } = this.pending.get(reply.id) ?? {};
    this.pending.delete(reply.id);
    const isLast = projectId && [...this.pending.values()].every((other) => other.projectId !== projectId);
    if (isLast && this.progress.delete(projectId)) this.onProgress(projectId);
    if (this.pending.size === 0) this.idle = setTimeout(() => this.stop(), IDLE_MS).unref();
    if (reply.refusal) reject?.(new Refusal(reply.refusal.code, reply.refusal.message));
    else resolve?.(reply.result as never);
  }
}

/** For the features that search or index. */
export interface SearchContext extends AgentContext {
  indexer: Indexer;
}
