// Decides where a sandbox's commands may connect.
import type { Socket } from 'node:net';
import type { Environment } from '../process/environment.ts';
import { coversHost, hostKey } from './hosts.ts';
import type { Ports } from './ports.ts';
import { namedRegistries, USUAL_REGISTRIES } from './registries.ts';
import type { SandboxSpec } from './spec.ts';

/** Below the ports that Linux hands out by itself, and not one that a well-known service has. */
const PROXY_PORT = 31_873;

/** Decides about a host that nothing allows. It gives the reason for a refusal. */
export type AskAboutHost = (key: string) => Promise<string | undefined>;

export class Network {
  private readonly spec: SandboxSpec;
  private readonly env: Environment;
  private readonly ask: AskAboutHost;
  private readonly onRefusal: (text: string) => void;
  private registries: Promise<string[]> | undefined;
  private proxy: Promise<(socket: Socket) => void> | undefined;

  constructor(spec: SandboxSpec, env: Environment, ask: AskAboutHost, onRefusal: (text: string) => void) {
    this.spec = spec;
    this.env = env;
    this.ask = ask;
    this.onRefusal = onRefusal;
  }

  /** Gives the proxy's port. */
  startProxy(ports: Ports): Promise<number> {
    return ports.serve(PROXY_PORT, async (socket) => {
      this.proxy ??= import('./proxy.ts').then(({ createProxy }) => createProxy(this.admit, this.env));
      (await this.proxy)(socket);
    });
  }

  offerServices(ports: Ports): Promise<void> {
    return ports.offerServices(
      async (port) => (await this.admit('localhost', port)) === undefined,
      (port) => this.spec.hosts.includes(`localhost:${port}`),
    );
  }

  private readonly admit = async (host: string, port: number): Promise<string | undefined> => {
    const key = hostKey(host, port);
    const reason = await this.objectionTo(key, port);
    const text = reason && `muxcrew's sandbox did not connect to ${key}: ${reason}.`;
    if (text) this.onRefusal(text);
    return text;
  };

  private async objectionTo(key: string, port: number): Promise<string | undefined> {
    const { hosts, closedPorts } = this.spec;
    // Any name may lead to this machine.
    if (closedPorts.includes(port)) return "that port is muxcrew's own";
    if (USUAL_REGISTRIES.includes(key) || hosts.some((entry) => coversHost(entry, key))) return undefined;
    this.registries ??= namedRegistries(this.spec, this.env);
    return (await this.registries).includes(key) ? undefined : this.ask(key);
  }
}
