// Joins a sandbox's own loopback to this machine's, one port at a time.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { installed } from '../../install.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { identify, isRunning } from '../process/identity.ts';
import { connectToLoopback, type HelperRequest, joinSockets, listeningPorts, socketCounts } from './loopback.ts';

const HELPER_IDLE_MS = 1500;
const LOOK_MS = 300;
const SHARED_PORTS = 'ports.json';
/** One socket may have closed and another opened, which leaves their number as it was. */
const OFFER_LIFE_MS = 5000;

type OnConnection = (socket: Socket) => void;

export class Ports {
  /** A process in the sandbox. Undefined if that shares this machine's loopback. */
  private readonly pid: number | undefined;
  private readonly nsenter: string;
  /** The sandbox's own, which lies beside those of the others. */
  private readonly folder: string;
  private readonly own = new Set<Server>();
  /** Inside, for services of this machine, and outside, for servers of the sandbox. */
  private readonly inward = new Map<number, Server>();
  private readonly outward = new Map<number, Server>();
  private readonly reserved = new Set<number>();
  private readonly waiting = new Map<number, (handle: unknown) => void>();
  private helper: ChildProcess | undefined;
  private idle: NodeJS.Timeout | undefined;
  private looking: NodeJS.Timeout | undefined;
  private offered = { counts: '', at: 0 };
  private count = 0;
  private isClosed = false;

  constructor(pid: number | undefined, nsenter: string, folder: string) {
    this.folder = folder;
    this.pid = pid;
    this.nsenter = nsenter;
  }

  /** Serves a port for commands, and gives its number. That is `wanted` if the sandbox has a loopback of its own. */
  async serve(wanted: number, onConnection: OnConnection): Promise<number> {
    const server = await (this.pid ? this.listenInside(wanted, onConnection) : listenHere(0, onConnection));
    if (!server) throw new Error('Its network could not be set up.');
    this.own.add(server);
    this.reserved.add(wanted);
    return (server.address() as AddressInfo).port;
  }

  /** Opens a port inside for each service of this machine. A connection to one waits until `admit` has decided. */
  async offerServices(admit: (port: number) => Promise<boolean>, isAllowed: (port: number) => boolean): Promise<void> {
    const counts = this.pid && socketCounts('self');
    if (!counts || (counts === this.offered.counts && Date.now() - this.offered.at < OFFER_LIFE_MS)) return;
    this.offered = { counts, at: Date.now() };
    const ports = await listeningPorts('self');
    // Left out, another job's server keeps no command here from using its port.
    const others = this.portsOfOthers().filter((port) => !isAllowed(port));
    for (const port of [...this.outward.keys(), ...this.reserved, ...others]) ports.delete(port);
    await this.keepOpen(this.inward, ports, (port) =>
      this.listenInside(port, async (socket) => {
        const other = (await admit(port)) && (await connectToLoopback(port).catch(() => undefined));
        if (other) joinSockets(socket, other);
        else socket.resetAndDestroy();
      }),
    );
  }

  /** From now on each server that a command starts is on this machine's loopback too, if its port is free there. */
  shareServers(): void {
    const { pid } = this;
    if (!pid) return;
    let counts: string | undefined;
    const look = async () => {
      const now = socketCounts(pid);
      if (now !== counts) {
        const ports = await listeningPorts(pid);
        for (const port of [...this.inward.keys(), ...this.reserved]) ports.delete(port);
        await this.keepOpen(this.outward, ports, (port) => listenHere(port, this.passInside(port)));
        orUndefined(() =>
          writeFileSync(
            join(this.folder, SHARED_PORTS),
            JSON.stringify({ by: identify(process.pid), ports: [...this.outward.keys()] }),
          ),
        );
      }
      counts = now;
      if (!this.isClosed) this.looking = setTimeout(look, LOOK_MS).unref();
    };
    this.looking = setTimeout(look, LOOK_MS).unref();
  }

  /** The port on this machine by which a port inside is reached, once something listens there. */
  async reach(port: number): Promise<number> {
    if (!this.pid) return port;
    this.reserved.add(port);
    const server = (await listenHere(0, this.passInside(port))) as Server;
    this.own.add(server);
    const outer = (server.address() as AddressInfo).port;
    this.reserved.add(outer);
    return outer;
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.looking);
    for (const server of [...this.own, ...this.inward.values(), ...this.outward.values()]) server.close();
    this.endHelper();
  }

  private portsOfOthers(): number[] {
    const parent = dirname(this.folder);
    return readdirSync(parent).flatMap((name) => {
      const noted = orUndefined(() => JSON.parse(readFileSync(join(parent, name, SHARED_PORTS), 'utf8')));
      return noted && isRunning(noted.by) ? noted.ports : [];
    });
  }

  private passInside(port: number): OnConnection {
    return async (socket) => {
      const other = await this.ask<Socket>('connect', port);
      if (other) joinSockets(socket, other);
      else socket.resetAndDestroy();
    };
  }

  private async keepOpen(
    servers: Map<number, Server>,
    ports: Set<number>,
    open: (port: number) => Promise<Server | undefined>,
  ) {
    for (const [port, server] of servers) if (!ports.has(port) && servers.delete(port)) server.close();
    const opening = [...ports].map(async (port) => {
      const server = servers.has(port) ? undefined : await open(port);
      if (server && this.isClosed) server.close();
      else if (server) servers.set(port, server);
    });
    await Promise.all(opening);
  }

  private async listenInside(port: number, onConnection: OnConnection): Promise<Server | undefined> {
    const server = await this.ask<Server>('listen', port);
    return server && Object.assign(server, { allowHalfOpen: true }).on('connection', quietly(onConnection));
  }

  private ask<Handle>(verb: HelperRequest['verb'], port: number): Promise<Handle | undefined> {
    if (this.isClosed) return Promise.resolve(undefined);
    this.helper ??= this.startHelper();
    clearTimeout(this.idle);
    const id = ++this.count;
    this.helper.send({ id, verb, port }, () => {});
    return new Promise((resolve) => this.waiting.set(id, resolve as (handle: unknown) => void));
  }

  private startHelper(): ChildProcess {
    const enter = [`--target=${this.pid}`, '--preserve-credentials', '-U', '-n'];
    const helper = spawn(this.nsenter, [...enter, process.execPath, installed('dist', 'network-helper.cjs')], {
      cwd: '/',
      env: {},
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const giveUp = () => this.helper === helper && this.endHelper();
    return helper
      .on('error', giveUp)
      .on('exit', giveUp)
      .on('message', ({ id }: HelperRequest, handle) => {
        this.waiting.get(id)?.(handle);
        this.waiting.delete(id);
        if (this.waiting.size === 0) this.idle = setTimeout(giveUp, HELPER_IDLE_MS).unref();
      });
  }

  private endHelper(): void {
    this.helper?.kill('SIGKILL');
    this.helper = undefined;
    for (const resolve of this.waiting.values()) resolve(undefined);
    this.waiting.clear();
  }
}

/** A peer may leave while its connection waits for a person. */
const quietly = (onConnection: OnConnection) => (socket: Socket) => onConnection(socket.on('error', () => {}));

/** Undefined if the port is taken. */
function listenHere(port: number, onConnection: OnConnection): Promise<Server | undefined> {
  const server = createServer({ allowHalfOpen: true }, quietly(onConnection)).listen(port, '127.0.0.1');
  return once(server, 'listening').then(
    () => server,
    () => undefined,
  );
}
