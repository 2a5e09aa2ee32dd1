import { type FSWatcher, watch } from 'node:fs';
import { createWorker, type Worker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { type ProcessId, seemsRunning, signal } from '../../system/process/identity.ts';
import type { Context } from '../context.ts';
import { coreEffects } from './effects.ts';
import { endRun } from './end.ts';
import { createRunFolder, filesOf, runnerOf } from './folder.ts';
import { ingest, type Progress } from './ingest.ts';
import { journalSize } from './journal-reader.ts';
import type { Exit } from './protocol.ts';
import type { Effects, RunHooks } from './purpose.ts';
import { type LiveRun, RemoteRuns, STOP_DEADLINE_MS } from './remote-runs.ts';

interface Followed {
  journal: string;
  offset: number;
  watcher: FSWatcher | undefined;
  isHere: boolean;
  runner?: ProcessId;
  stopBy?: number;
}

/** Tails the journals of live runs, and ends a run whose runner died without recording its end. */
export class Follower {
  private readonly context: Context;
  private readonly hooks: RunHooks;
  private readonly effects: Effects[];
  private readonly followed = new Map<string, Followed>();
  private readonly grown = new Set<string>();
  private readonly reader: Worker<void>;
  private readonly deadRunWorker: Worker<string>;
  private readonly remote: RemoteRuns;

  constructor(context: Context, hooks: RunHooks, onError: (error: unknown) => void) {
    this.context = context;
    this.hooks = hooks;
    this.effects = [...hooks.effects, coreEffects(hooks)];
    this.reader = createWorker(() => this.readGrown(), onError);
    this.deadRunWorker = createWorker((runId: string) => this.endDeadRun(runId), onError);
    this.remote = new RemoteRuns(context, hooks, {
      onGrowth: (id) => this.noteGrowth(id),
      onGone: (id, exit) => this.endAfterJournal(id, exit),
      onError,
    });
  }

  /** Follows exactly these runs from now on. */
  followOnly(live: LiveRun[]): void {
    this.remote.followOnly(live.filter(({ machine }) => machine !== null));
    const ids = new Set(live.map(({ id }) => id));
    for (const [id, { watcher }] of this.followed) {
      if (ids.has(id)) continue;
      watcher?.close();
      this.followed.delete(id);
    }
    for (const { id, machine, stopRequestedAt } of live) {
      const run = this.followed.get(id) ?? this.follow(id, machine === null);
      if (stopRequestedAt) run.stopBy ??= performance.now() + STOP_DEADLINE_MS;
    }
  }

  /** Catches what no file watch reports. It starts no process and, while all is well, asks the database nothing. */
  poll(): void {
    this.remote.poll();
    for (const [id, run] of this.followed) {
      if (!run.isHere) continue;
      run.runner ??= runnerOf(this.context.home, id);
      if (!run.runner) continue;
      if (!seemsRunning(run.runner)) this.deadRunWorker.wake(id);
      else if (run.stopBy && performance.now() > run.stopBy) signal(run.runner, 'SIGKILL');
      else if (!run.watcher && journalSize(run.journal) > run.offset) this.noteGrowth(id);
    }
  }

  async stop(): Promise<void> {
    this.followOnly([]);
    await Promise.all([this.reader.stop(), this.deadRunWorker.stop(), this.remote.stop()]);
  }

  private follow(id: string, isHere: boolean): Followed {
    const { home, log } = this.context;
    const run: Followed = { journal: filesOf(home, id).journal, offset: 0, watcher: undefined, isHere };
    try {
      const folder = createRunFolder(home, id);
      if (isHere)
        run.watcher = watch(folder, (_, name) => (!name || run.journal.endsWith(name)) && this.noteGrowth(id));
      run.watcher?.on('error', () => (run.watcher = undefined));
    } catch (error) {
      log.warn({ runId: id, error: messageOf(error) }, 'cannot watch a journal, so it is polled');
    }
    this.followed.set(id, run);
    if (journalSize(run.journal) > 0) this.noteGrowth(id);
    return run;
  }

  private noteGrowth(id: string): void {
    this.grown.add(id);
    this.reader.wake();
  }

  /** All that grew during the last commit shares the next one, so batches grow with the load and never wait for it. */
  private async readGrown(): Promise<void> {
    // One write is often reported twice, and a transaction for nothing holds up every other.
    const ids = [...this.grown].filter((id) => {
      const run = this.followed.get(id);
      return run && journalSize(run.journal) > run.offset;
    });
    this.grown.clear();
    if (ids.length === 0) return;
    const progress = await ingest(this.context, this.effects, ids).catch(() => this.readOneByOne(ids));
    for (const { runId, offset, hasMore } of progress) {
      const run = this.followed.get(runId);
      if (run) run.offset = offset;
      if (hasMore) this.noteGrowth(runId);
    }
  }

  /** So that a journal which cannot be stored holds up no other. */
  private async readOneByOne(ids: string[]): Promise<Progress[]> {
    const progress: Progress[] = [];
    for (const runId of ids) {
      try {
        progress.push(...(await ingest(this.context, this.effects, [runId], this.hooks.onFault)));
      } catch (error) {
        this.context.log.error({ runId, error: messageOf(error) }, 'cannot store a journal yet');
        setTimeout(() => this.noteGrowth(runId), 1000).unref();
      }
    }
    return progress;
  }

  private async endDeadRun(id: string): Promise<void> {
    const run = this.followed.get(id);
    if (!run) return;
    await this.context.hosts.local.endLeftovers(id);
    await this.endAfterJournal(id, { outcome: 'interrupted', message: 'its runner was killed' });
  }

  private async endAfterJournal(id: string, otherwise: Exit): Promise<void> {
    const wasStopped = this.followed.get(id)?.stopBy && otherwise.outcome === 'interrupted';
    // The journal may well hold a proper end that has not been read yet.
    while ((await ingest(this.context, this.effects, [id], this.hooks.onFault))[0]?.hasMore);
    await this.context.store.transact((tx) =>
      endRun(tx, this.hooks, id, wasStopped ? { outcome: 'stopped' } : otherwise),
    );
  }
}
