// TCP on the loopback of one network namespace.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { Socket } from 'node:net';
import { orUndefined } from '../../lib/or-undefined.ts';

export interface HelperRequest {
  id: number;
  verb: 'listen' | 'connect';
  port: number;
}

/** A server that was told "localhost" may listen on either address. What it sends stays unread. */
export async function connectToLoopback(port: number): Promise<Socket> {
  async function attempt(host: string): Promise<Socket> {
    const socket = new Socket({ allowHalfOpen: true }).pause();
    await once(socket.connect(port, host), 'connect');
    return socket;
  }
  return attempt('127.0.0.1').catch(() => attempt('::1'));
}

export function joinSockets(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.allowHalfOpen = true;
    from
      .setNoDelay()
      .on('error', () => to.destroy())
      .on('close', () => to.end())
      .pipe(to);
  }
}

/** The ports that listen on the loopback of a process's network namespace. */
export async function listeningPorts(pid: number | 'self'): Promise<Set<number>> {
  const tables = await Promise.all(
    (socketCounts(pid).includes('TCP6: inuse 0') ? ['tcp'] : ['tcp', 'tcp6']).map((name) =>
      readFile(`/proc/${pid}/net/${name}`, 'latin1').catch(() => ''),
    ),
  );
  const lines = tables.join('').matchAll(/^ *\d+: (?:0+|0100007F|0{25}1000000|0{16}FFFF00000100007F):(\w{4}) \S+ 0A/gm);
  return new Set(Array.from(lines, ([, hex = '']) => Number.parseInt(hex, 16)));
}

/** Changes when a socket opens or closes there. It takes a hundredth of the time of `listeningPorts`. */
export function socketCounts(pid: number | 'self'): string {
  // This is polled. For any other encoding, each read would leave a buffer of Node's to be collected.
  const read = (name: string) => orUndefined(() => readFileSync(`/proc/${pid}/net/${name}`, 'utf8')) ?? '';
  return ['sockstat', 'sockstat6'].map((name) => /^TCP6?: inuse \d+/m.exec(read(name))).join();
}
