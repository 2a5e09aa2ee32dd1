// What the doctor starts in the tmux server. It is sent engines and an environment, and answers which are logged out.

import { once } from 'node:events';
import { connect } from 'node:net';
import { Registry } from '../../../engines/plugin-api/registry.ts';
import { probeEngine } from '../../../engines/probe.ts';
import type { Environment } from '../../../system/process/environment.ts';

const socket = connect({ path: process.argv[2] ?? '', allowHalfOpen: true });
const chunks: Buffer[] = [];
await once(
  socket.on('data', (chunk: Buffer) => chunks.push(chunk)),
  'end',
);
const { ids, env } = JSON.parse(Buffer.concat(chunks).toString()) as { ids: string[]; env: Environment };
const loggedOut = new Registry().engines
  .filter(({ id }) => ids.includes(id))
  .map(async (engine) => ((await probeEngine(engine, env)).isLoggedIn === false ? [engine.id] : []));
socket.end(JSON.stringify((await Promise.all(loggedOut)).flat()));
