import { once } from 'node:events';
import { createConnection, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';

/** The URL of a new database in the private cluster of `host`, which to another home is an outside server. */
export async function outsideDatabase(host, name, port = 0) {
  await host.json(['up']);
  await host.query(`create database ${name}`);
  const bridge = createServer((socket) => {
    const inner = createConnection(join(host.home.sockets, '.s.PGSQL.5432'));
    pipeline(socket, inner, socket, () => {});
  }).listen(port, '127.0.0.1');
  onTestFinished(() => bridge.close());
  await once(bridge, 'listening');
  return `postgres://muxcrew:s3cret@127.0.0.1:${bridge.address().port}/${name}`;
}
