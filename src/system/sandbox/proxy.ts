// The HTTP proxy by which commands reach other hosts. It is loaded at the first connection.
import type { Socket } from 'node:net';
import { RequestError, Server } from 'proxy-chain';
import type { Environment } from '../process/environment.ts';

/** `admit` gives the reason if a request must not go on. `env` may name a proxy of the person's own, which is used in turn. */
export function createProxy(admit: (host: string, port: number) => Promise<string | undefined>, env: Environment) {
  const { server } = new Server({
    async prepareRequestFunction({ hostname, port, isHttp }) {
      const refusal = await admit(hostname, port || (isHttp ? 80 : 443));
      if (refusal) throw new RequestError(refusal, 403);
      return { upstreamProxyUrl: upstreamFor(hostname, isHttp, env) };
    },
  });
  // A request may wait for a person.
  server.requestTimeout = 0;
  return (socket: Socket) => void server.emit('connection', socket);
}

function upstreamFor(host: string, isHttp: boolean, env: Environment): string | undefined {
  const named = (name: string) => env[name] || env[name.toUpperCase()];
  const exceptions = (named('no_proxy') ?? '').split(/[\s,]+/).map((one) => one.replace(/^\*?\.|:\d+$/g, ''));
  const isDirect = ['localhost', '127.0.0.1', ...exceptions].some(
    (one) => one === '*' || `.${host}`.endsWith(`.${one}`),
  );
  const proxy = isDirect ? undefined : (named(isHttp ? 'http_proxy' : 'https_proxy') ?? named('all_proxy'));
  return proxy && (proxy.includes('://') ? proxy : `http://${proxy}`);
}
