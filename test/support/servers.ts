import { once } from 'node:events';
import { createServer } from 'node:http';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { findProgram } from './programs.ts';
import { eventually } from './sandbox.ts';

/** A server on loopback until the test ends. Gives its address. */
export async function serve(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Runs a real server on loopback until the test ends. `commandFor` gets its host and port. Gives its address. */
export async function startProgram(box, name, commandFor) {
  const free = createServer();
  await once(free.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${free.address().port}`;
  await once(free.close(), 'close');
  const { args, env } = commandFor(host);
  const child = execa(findProgram(name), args, {
    env: { ...box.env, ...env },
    extendEnv: false,
    cwd: box.root,
    stdio: 'ignore',
    reject: false,
  });
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await child;
  });
  await eventually(() => fetch(`http://${host}`).catch(() => false), `${name} to listen`);
  return `http://${host}`;
}
