import { eq } from 'drizzle-orm';
import { createWorker, type Worker } from '../../lib/async/worker.ts';
import type { Context } from '../context.ts';
import { MachineAway } from '../hosts/machine.ts';
import { copyJournal, rewindCopy } from './copy-journal.ts';
import { createRunFolder, filesOf } from './folder.ts';
import { journalSize } from './journal-reader.ts';
import type { Exit } from './protocol.ts';
import type { RunHooks } from './purpose.ts';
import { type Run, runs } from './tables.ts';

/** A runner that has not obeyed a stop by then is killed. */
export const STOP_DEADLINE_MS = 8000;

/** A worker that has not ended it this long after that is no longer waited for. */
const GIVE_UP_MS = 60_000;

export type LiveRun = Pick<Run, 'id' | 'jobId' | 'purpose' | 'machine' | 'journalOffset' | 'stopRequestedAt'>;

interface Listeners {
  onGrowth(runId: string): void;
  /** Its runner is gone. The exit is for the case that its journal has none. */
  onGone(runId: string, exit: Exit): Promise<void>;
  onError(error: unknown): void;
}

interface Followed extends LiveRun {
  machine: string;
  leaving: AbortController;
  /** Counted from when the stop could reach it. */
  killAt?: number;
}

/** Keeps the copies of the journals on other machines up to date, across dropped links. */
export class RemoteRuns {
  private readonly context: Context;
  private readonly hooks: RunHooks;
  private readonly listeners: Listeners;
  private readonly followed = new Map<string, Followed>();
  private readonly copier: Worker<string>;
  private readonly unlisten: () => void;

  constructor(context: Context, hooks: RunHooks, listeners: Listeners) {
    this.context = context;
    this.hooks = hooks;
    this.listeners = listeners;
    this.copier = createWorker((id: string) => this.copy(id), listeners.onError);
    this.unlisten = context.hosts.listen((name) => {
      for (const run of this.followed.values()) if (run.machine === name) this.copier.wake(run.id);
    });
  }

  followOnly(live: LiveRun[]): void {
    const ids = new Set(live.map(({ id }) => id));
    for (const [id, { leaving }] of this.followed) {
      if (ids.has(id)) continue;
      leaving.abort();
      this.followed.delete(id);
    }
    for (const run of live) {
      const known = this.followed.get(run.id);
      if (known && Boolean(known.stopRequestedAt) === Boolean(run.stopRequestedAt)) continue;
      if (known) known.stopRequestedAt = run.stopRequestedAt;
      else this.begin(run);
      this.copier.wake(run.id);
    }
  }

  poll(): void {
    for (const run of this.followed.values()) {
      const machine = run.stopRequestedAt && this.context.hosts.remote(run.machine);
      run.killAt = machine ? (run.killAt ?? performance.now() + STOP_DEADLINE_MS) : undefined;
      const lateMs = performance.now() - (run.killAt ?? Number.POSITIVE_INFINITY);
      if (machine && lateMs > 0) machine.worker.call('kill', { runId: run.id }).catch(() => {});
      if (lateMs > GIVE_UP_MS) this.leaveBehind(run.id).catch(this.listeners.onError);
    }
  }

  async stop(): Promise<void> {
    this.unlisten();
    await this.copier.stop();
  }

  /** Ends a run without having heard its end. What it has spent is read when its machine is next reached. */
  private async leaveBehind(id: string): Promise<void> {
    await this.context.store.transact((tx) => tx.db.update(runs).set({ isLeftBehind: true }).where(eq(runs.id, id)));
    await this.listeners.onGone(id, { outcome: 'stopped' });
  }

  private begin(run: LiveRun): void {
    const { home } = this.context;
    createRunFolder(home, run.id);
    rewindCopy(filesOf(home, run.id).journal, run.journalOffset);
    this.followed.set(run.id, { ...run, machine: run.machine ?? '', leaving: new AbortController() });
  }

  private async copy(id: string): Promise<void> {
    const { home, hosts } = this.context;
    const { onGrowth, onGone } = this.listeners;
    const run = this.followed.get(id);
    if (!run) return;
    const [machine, file, { signal }] = [hosts.remote(run.machine), filesOf(home, id).journal, run.leaving];
    if (!machine) {
      const hasBegun = journalSize(file) > 0;
      if (hasBegun && hosts.links.get(run.machine)?.isUnplaced)
        await onGone(id, { outcome: 'interrupted', message: 'its allocation is gone' });
      // If it has a runner after all, that is stopped when its machine returns.
      else if (!hasBegun && run.stopRequestedAt) await this.leaveBehind(id);
      return;
    }
    try {
      const fetchFiles = (hasSucceeded: boolean) => this.hooks.placement.fetchFiles(run, hasSucceeded);
      const exit = await copyJournal(machine, { runId: id, file, signal, fetchFiles, onGrowth: () => onGrowth(id) });
      await onGone(id, exit);
      if (exit.outcome === 'failed') await machine.giveUp(id);
    } catch (error) {
      if (!signal.aborted && !(error instanceof MachineAway)) throw error;
    }
  }
}
