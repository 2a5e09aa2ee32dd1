import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lib/refusal.ts';
import type { Connected } from './connect.ts';
import type { RemoteMachine } from './remote-machine.ts';

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;
/** A key that is refused will be refused again, and a server may ban an address that keeps trying. */
const AFTER_REFUSED_KEY_MS = 10 * 60_000;
const KEY_ASKED_AGAIN_MS = 3000;
const PLACING_WAIT_MS = 2000;

/** Why Nomad has given a job no allocation yet. */
export interface Unplaced {
  waiting: string;
}

interface LinkSteps {
  connect(): Promise<Connected | Unplaced>;
  /** Comes before any run may use the machine. */
  onConnect(machine: RemoteMachine): Promise<void>;
  onChange(): void;
}

/** Keeps a connection to one machine. */
export class Link {
  machine: RemoteMachine | undefined;
  /** Why it is down. Undefined while it is up, and during the first try. */
  fault: string | undefined;
  /** The last try to connect has failed, so it is more than a dropped link. */
  hasFailed = false;
  /** It has no allocation, so all that ran in an earlier one is gone. */
  isUnplaced = false;
  private readonly steps: LinkSteps;
  private connected: Connected | undefined;
  private pause = new AbortController();
  private isStopped = false;
  private triedAt = 0;
  private readonly onTried = new Set<() => void>();

  constructor(steps: LinkSteps) {
    this.steps = steps;
    void this.keepUp();
  }

  /** Cuts a wait short. Resolves once it is up, or a try has failed. */
  async tryNow(): Promise<void> {
    if (this.machine || this.isStopped) return;
    if (isAboutKey(this.fault) && performance.now() - this.triedAt < KEY_ASKED_AGAIN_MS) return;
    const tried = new Promise<void>((resolve) => this.onTried.add(resolve));
    this.pause.abort();
    await tried;
  }

  stop(): void {
    this.isStopped = true;
    this.machine = undefined;
    this.connected?.close();
    this.pause.abort();
    this.become({});
  }

  private async keepUp(): Promise<void> {
    for (let waitMs = FIRST_WAIT_MS; !this.isStopped; waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS)) {
      this.triedAt = performance.now();
      const wasUp = await this.useOneConnection();
      if (wasUp && performance.now() - this.triedAt > 2 * FIRST_WAIT_MS) waitMs = FIRST_WAIT_MS;
      if (this.isUnplaced) waitMs = Math.min(waitMs, PLACING_WAIT_MS);
      this.pause = new AbortController();
      const ms = this.hasFailed && isAboutKey(this.fault) ? AFTER_REFUSED_KEY_MS : waitMs;
      if (!this.isStopped) await sleep(ms, undefined, { signal: this.pause.signal, ref: false }).catch(() => {});
    }
  }

  private async useOneConnection(): Promise<boolean> {
    let wasUp = false;
    try {
      const found = await this.steps.connect();
      if ('waiting' in found) {
        this.become({ fault: found.waiting, hasFailed: true, isUnplaced: true });
        return false;
      }
      this.connected = found;
      if (this.isStopped) return false;
      await this.steps.onConnect(found.machine);
      wasUp = true;
      this.become({ machine: found.machine });
      this.become({ fault: await found.closed });
    } catch (error) {
      this.become({ fault: messageOf(error), hasFailed: true });
    } finally {
      this.connected?.close();
      this.connected = undefined;
    }
    return wasUp;
  }

  private become({ machine, fault, hasFailed = false, isUnplaced = false }: Partial<Link>): void {
    const isNews = machine !== this.machine || fault !== this.fault || hasFailed !== this.hasFailed;
    if (!this.isStopped) Object.assign(this, { machine, fault, hasFailed, isUnplaced });
    for (const resolve of this.onTried) resolve();
    this.onTried.clear();
    if (isNews && !this.isStopped) this.steps.onChange();
  }
}

const isAboutKey = (fault = '') => /\bkeys?\b/.test(fault);
