// A small process that holds the jobs' environments and the page's port while no daemon runs. Its argument is its socket.

import { chmodSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { createLineSplitter, parseObject } from '../../lib/text/lines.ts';
import type { Environment } from '../process/environment.ts';
import type { KeeperRequest } from './keeper.ts';
import { type Address, holdPort, isHoldingPort, releasePort } from './port-holder.ts';

const LOOK_EVERY_MS = 10_000;

const path = process.argv[2] ?? '';
const held = new Map<string, Environment>();
const secrets = new Set<string>();
const socketId = () => statSync(path, { throwIfNoEntry: false })?.ino;
let clients = 0;

function apply(request: KeeperRequest | undefined): void {
  if (request?.type === 'stop') process.exit(0);

  if (request?.type === 'set') held.set(request.id, request.env);
  if (request?.type === 'delete') held.delete(request.id);
  if (request?.type === 'secrets') for (const value of request.values) secrets.add(value);
}

rmSync(path, { force: true });
createServer((client) => {
  clients++;
  let address: Address | undefined;
  const lines = createLineSplitter((line) => {
    const request = parseObject(line) as KeeperRequest | undefined;
    if (request?.type === 'hold') address = request.address;
    if (request?.type === 'release') {
      address = releasePort();
      client.write('{}\n');
    }
    apply(request);
  });
  const takeOver = () => {
    if (address) holdPort(address);
    address = undefined;
  };
  client.on('data', (chunk: Buffer) => lines.push(chunk)).on('error', () => {});
  client.on('end', takeOver).on('close', () => {
    takeOver();
    if (--clients === 0 && held.size + secrets.size === 0 && !isHoldingPort()) process.exit(0);
  });
  client.write(`${JSON.stringify({ environments: Object.fromEntries(held), secrets: [...secrets] })}\n`);
}).listen(path, () => {
  chmodSync(path, 0o600);
  const own = socketId();
  // Nobody can reach it once the home is deleted, or another keeper has the socket.
  setInterval(() => socketId() !== own && process.exit(0), LOOK_EVERY_MS);
  process.stdout.on('error', () => {}).write('\n');
});
