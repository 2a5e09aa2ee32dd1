// The keeper's part that listens on the page's port while no daemon does, so that no other program can serve scripts there.
import { createServer, type Server } from 'node:http';

const RETRY_MS = 100;
/** It loads itself again until the daemon answers. */
const AWAY_PAGE = `<!doctype html>
<html lang="en">
<title>muxcrew</title>
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<meta http-equiv="refresh" content="3">
<body style="font: 1rem/1.5 system-ui; max-width: 24rem; margin: 25vh auto; padding: 1rem">
<h1 style="font-size: 1.25rem">muxcrew is not running.</h1>
<p>Agents go on. This page comes back once you run <code>muxcrew up</code>.
`;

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
    response.writeHead(503, { 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-store' });
    response.end(AWAY_PAGE);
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
