// The keeper's part that listens on the page's port while no daemon does, so that no other program can serve scripts there.
import { createServer, type Server } from 'node:http';

const RETRY_MS = 100;

export interface Address {
  host: string;
  port: number;
}

let server: Server | undefined;
let held: Address | undefined;

export const isHoldingPort = () => server !== undefined;

export function holdPort(address: Address): void {
  releasePort();
  const own = createServer((_request, response) => {
    response.writeHead(503, { 'content-type': 'text/plain', 'cache-control': 'no-store' });
    response.end('muxcrew is not running. Agents go on. To start it, run: muxcrew up\n');
  });
  [server, held] = [own, address];
  // A daemon that was killed may have the port a moment longer.
  own.on('error', () => setTimeout(() => server === own && own.listen(address), RETRY_MS)).listen(address);
}

/** Gives the address that it held. */
export function releasePort(): Address | undefined {
  const address = held;
  server?.close().closeAllConnections();
  [server, held] = [undefined, undefined];
  return address;
}
