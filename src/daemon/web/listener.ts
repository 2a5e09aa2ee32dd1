import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import type { Context, Stoppable } from '../../core/context.ts';
import type { Pairing } from '../../core/pairing.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { errorCode, messageOf } from '../../lib/refusal.ts';
import { replaceFile } from '../../system/home/durable.ts';
import { ownPort } from '../../system/home/page-port.ts';
import { inBrackets, isEverywhere, isWide, LOOPBACK, outerAddresses, type WebSettings } from './hosts.ts';
import { guardPort, signOutDevicesOn, takePortBack } from './port-guard.ts';
import { devices } from './tables.ts';

const PLAIN_HTTP =
  "The page is open to the network over plain HTTP. Whoever can read that traffic gets a device's token, and can run commands as you. Prefer Tailscale, a tunnel or a TLS proxy.";

export interface PageStatus {
  /** For a browser on this machine. */
  localUrl: string | null;
  /** For a phone, and for the links in notices. */
  url: string | null;
  isReachable: boolean;
  fault: string | null;
  warning: string | null;
}

export interface WebContext extends Context {
  page: Page;
  pairing: Pairing;
}

/** Keeps the page listening wherever the config says. */
export class Page {
  private readonly createServer: () => Promise<FastifyInstance>;
  private readonly inTurn = createKeyedLock();
  private open: { server: FastifyInstance; wanted: string; handToKeeper?: () => Promise<void> } | undefined;
  private hasListened = false;
  private isStopped = false;

  constructor(createServer: () => Promise<FastifyInstance>) {
    this.createServer = createServer;
  }

  start(context: Context): Stoppable {
    const unlisten = context.store.listen(
      (events) =>
        events.some(({ type }) => type === 'config.changed' || type === 'device.paired') && void this.status(context),
    );
    void this.status(context);
    return {
      stop: () => {
        unlisten();
        this.isStopped = true;
        return this.inTurn('listen', () => this.close());
      },
    };
  }

  /** It first follows the config, which may have been edited by hand. */
  status(context: Context): Promise<PageStatus> {
    return this.inTurn('listen', async () => {
      const settings = (await context.config.current()).web ?? {};
      try {
        const port = await this.listen(context, settings);
        if (this.open && !this.open.handToKeeper && (await mayHaveDevices(context)))
          this.open.handToKeeper = await guardPort(context.home, { host: settings.host ?? LOOPBACK, port });
        return describe(settings, port, settings.port ?? ownPort(context.home));
      } catch (error) {
        const fault = `The page cannot listen: ${messageOf(error)}. Choose another web.port or web.host.`;
        context.log.warn(fault);
        return { localUrl: null, url: null, isReachable: false, fault, warning: null };
      }
    });
  }

  private async close(): Promise<void> {
    await this.open?.server.close();
    await this.open?.handToKeeper?.();
    this.open = undefined;
  }

  private async listen(context: Context, settings: WebSettings): Promise<number> {
    const { host = LOOPBACK, port } = settings;
    const wanted = `${host} ${port}`;
    if (this.open?.wanted === wanted) return portOf(this.open.server);
    if (this.isStopped) throw new Error('the daemon is stopping');
    await this.close();
    const server = await this.createServer();
    const own = port ?? ownPort(context.home);
    const listen = () =>
      server.listen({ host, port: own }).catch(async (error) => {
        if (errorCode(error) !== 'EADDRINUSE') throw error;
        await signOutDevicesOn(context.store, own, !this.hasListened);
        if (port) throw error;
        await server.listen({ host, port: 0 });
      });
    await takePortBack(context.home, listen);
    this.hasListened = true;
    this.open = { server, wanted };
    if (own === 0) replaceFile(context.home.webPort, String(portOf(server)));
    if (isWide(settings)) context.log.warn(PLAIN_HTTP);
    return portOf(server);
  }
}

/** If the database cannot say, the port is guarded all the same. */
async function mayHaveDevices({ store }: Context): Promise<boolean> {
  try {
    return (await store.db.$count(devices)) > 0;
  } catch {
    return true;
  }
}

function portOf({ server }: FastifyInstance): number {
  return (server.address() as AddressInfo).port;
}

function describe(settings: WebSettings, port: number, expectedPort: number): PageStatus {
  const moved = `Port ${expectedPort} was taken, so the page is on ${port} until the daemon restarts. Devices that were paired before have been signed out, since they may have loaded what that program serves.`;
  const warnings = [isWide(settings) && PLAIN_HTTP, port !== expectedPort && moved].filter(Boolean);
  const own = isEverywhere(settings) ? LOOPBACK : inBrackets(settings.host ?? LOOPBACK);
  const outer = (isEverywhere(settings) && outerAddresses()[0]) || own;
  return {
    localUrl: `http://${own}:${port}`,
    url: settings.url?.replace(/\/$/, '') ?? `http://${outer}:${port}`,
    isReachable: isWide(settings) || settings.url !== undefined,
    fault: null,
    warning: warnings.join(' ') || null,
  };
}
