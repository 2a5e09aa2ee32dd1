import { eq } from 'drizzle-orm';
import type { Logger } from 'pino';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { Store } from '../../system/db/store.ts';
import type { Environments } from '../../system/environments/environments.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { HomeConfig } from '../config/home-config.ts';
import { Link } from './link.ts';
import { type Clis, type Machine, MachineAway } from './machine.ts';
import { ANY_HOST, hostOfMachine, machineInPool, THIS_MACHINE } from './names.ts';
import { clisFromMemory } from './remote-clis.ts';
import type { RemoteMachine } from './remote-machine.ts';
import { type Host, hosts } from './tables.ts';
import { ThisMachine } from './this-machine.ts';

interface Needs {
  home: Home;
  store: Store;
  config: HomeConfig;
  environments: Environments;
  log: Logger;
}

export const isPool = ({ address }: Pick<Host, 'address'>) => address.startsWith('nomad:');

/** The hosts, and the links to their machines. With none added, it loads nothing that they need. */
export class Hosts {
  readonly local: ThisMachine;
  readonly added = new Map<string, Host>();
  /** By machine. */
  readonly links = new Map<string, Link>();
  /** No agent starts on another machine before this. */
  heldUntil = new Date(0);
  private readonly needs: Needs;
  private readonly listeners = new Set<(machine: string) => void>();
  private readonly inTurn = createKeyedLock();
  private onConnect: ((machine: RemoteMachine) => Promise<void>) | undefined;

  constructor(needs: Needs) {
    this.needs = needs;
    this.local = new ThisMachine(needs.home);
  }

  /** Reads the table again. A pool's machines are linked as jobs need them. */
  async reload(): Promise<void> {
    const rows = await this.needs.store.db.select().from(hosts).orderBy(hosts.name);
    for (const name of this.links.keys()) {
      const host = hostOfMachine(name);
      if (rows.find((row) => row.name === host)?.address !== this.added.get(host)?.address) this.unlink(name);
    }
    this.added.clear();
    for (const row of rows) this.added.set(row.name, row);
    for (const row of rows) if (!isPool(row)) this.link(row.name);
  }

  /** No link is made before this. */
  start(onConnect: (machine: RemoteMachine) => Promise<void>) {
    this.onConnect = onConnect;
    for (const host of this.added.values()) if (!isPool(host)) this.link(host.name);
    return {
      stop: async () => {
        this.onConnect = undefined;
        for (const link of this.links.values()) link.stop();
      },
    };
  }

  /** Is told whenever a machine's link comes up or goes down. */
  listen(listener: (machine: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** False if there is no host, and none of these runs is from when there was. Then no run needs placing. */
  isUsed(runs: { machine: string | null }[]): boolean {
    return this.added.size > 0 || runs.some(({ machine }) => machine !== null);
  }

  /** The machine of a job on this host. Null for this one. */
  machineFor(host: string, jobId: string): string | null {
    if (host === THIS_MACHINE) return null;
    const row = this.added.get(host);
    return row && isPool(row) ? machineInPool(host, jobId) : host;
  }

  /** Undefined while its link is down. */
  remote(name: string): RemoteMachine | undefined {
    const machine = this.links.get(name)?.machine;
    return machine?.worker.isOpen ? machine : undefined;
  }

  find(name: string | null): Machine | undefined {
    return name === null ? this.local : this.remote(name);
  }

  require(name: string): RemoteMachine {
    const machine = this.remote(name);
    if (machine) return machine;
    throw new MachineAway(this.whyAway(name));
  }

  /** The machines of a pool that have been asked for, and are not there yet. */
  pendingIn(pool: string): string[] {
    return [...this.links.keys()].filter((name) => hostOfMachine(name) === pool && !this.remote(name));
  }

  whyAway(name: string): string {
    const [host, link] = [hostOfMachine(name), this.links.get(name)];
    if (link?.isUnplaced) return `${host} has no room yet: ${link.fault}`;
    return link?.fault ? `${host} is away: ${link.fault}` : `${host} is being reached`;
  }

  /** Those that a job on this host would use. */
  clisOf(host: string, jobId = ''): Clis {
    if (host === THIS_MACHINE) return this.local.clis;
    const all = [...this.added.values()];
    if (host === ANY_HOST)
      return clisFromMemory(
        host,
        all.filter(({ isDraining }) => !isDraining),
        this.local.clis,
      );
    return (
      this.remote(this.machineFor(host, jobId) ?? '')?.clis ??
      clisFromMemory(
        host,
        all.filter(({ name }) => name === host),
      )
    );
  }

  /** Keeps a link to this machine from now on. In a pool, that asks Nomad for an allocation. */
  link(name: string): Link | undefined {
    const { onConnect } = this;
    const host = this.added.get(hostOfMachine(name));
    if (!host || !onConnect) return undefined;
    const link =
      this.links.get(name) ??
      new Link({
        connect: () =>
          this.inTurn(name, async () =>
            (await import('./reach.ts')).reach(this.needs, host, name, await this.environment()),
          ),
        onConnect,
        onChange: () => this.tellOfChange(name),
      });
    this.links.set(name, link);
    return link;
  }

  /** Drops a link, and does `giveBack` before any new one to that machine is made. */
  async release(name: string, giveBack: () => Promise<void>): Promise<void> {
    this.unlink(name);
    await this.inTurn(name, giveBack);
    this.tellOfChange(name);
  }

  private unlink(name: string): void {
    this.links.get(name)?.stop();
    this.links.delete(name);
  }

  /** For ssh and nomad: a login shell's, so that it is the same whoever has started the daemon. */
  environment(): Promise<Environment> {
    return this.needs.environments.ofCaller(undefined);
  }

  /** Looks at a machine as `doctor` would, and keeps what is found as its host's. */
  async inspect({ name, worker }: RemoteMachine): Promise<void> {
    const { store, config } = this.needs;
    const findings = await worker.call('inspect', { customEngines: (await config.current()).engines ?? {} });
    const host = this.added.get(hostOfMachine(name));
    if (!host) return;
    host.findings = findings;
    await store.transact(async (tx) => {
      await tx.db.update(hosts).set({ findings }).where(eq(hosts.name, host.name));
      tx.emit({ jobId: null }, { type: 'host.changed', host: host.name });
    });
  }

  private tellOfChange(name: string): void {
    const { store, log } = this.needs;
    log.info({ machine: name, fault: this.links.get(name)?.fault }, this.remote(name) ? 'link is up' : 'link is down');
    for (const listener of this.listeners) listener(name);
    store
      .transact(async (tx) => tx.emit({ jobId: null }, { type: 'host.changed', host: hostOfMachine(name) }))
      .catch((error) => log.warn({ error: messageOf(error) }, 'cannot tell of a host'));
  }
}
