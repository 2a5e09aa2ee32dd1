import { readFileSync } from 'node:fs';
import { isTransient, openStream, postForText } from '../../core/api/transport.ts';
import type { Home } from '../../system/home/paths.ts';
import { Client } from './client.ts';

/** A client with the person's token. `surface` and `name` are recorded with its answers. */
export function socketClient(home: Home, surface: string, name?: string): Client {
  const token = () => readFileSync(home.token, 'utf8').replace(/[^!-~]/g, '');
  const address = () => ({ socket: home.apiSocket, token: token(), surface, name });
  return new Client({
    post: async (operation, input, options) => postForText({ ...address(), ...options }, operation, input),
    stream: async (path, signal) => (await openStream(address(), `/api/${path}`, signal)).setEncoding('utf8'),
    isTransient,
    retryMs: 200,
  });
}
