// A process gets its access to a Mac's Keychain from its ancestors. An agent's are the daemon and the tmux server.

import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { installed } from '../../../install.ts';
import type { Home } from '../../../system/home/paths.ts';
import type { Environment } from '../../../system/process/environment.ts';
import { TmuxServer } from '../../../system/tmux/server.ts';
import { socketClient } from '../../shared/socket-client.ts';

const CONNECT_MS = 30_000;

/** Those of these engines that the daemon or the tmux server finds logged out. One that is not running is not asked. */
export async function loggedOutForAgents(home: Home, ids: string[], env: Environment): Promise<string[]> {
  if (ids.length === 0) return [];
  const [byDaemon, inTmux] = await Promise.all([
    socketClient(home, 'cli')
      .call('engines.list', { env })
      .catch(() => []),
    askInTmux(home, ids, env),
  ]);
  return ids.filter((id) => inTmux.includes(id) || byDaemon.some((one) => one.id === id && one.loggedIn === false));
}

/** The environment goes over a private socket, since it may hold keys. */
async function askInTmux(home: Home, ids: string[], env: Environment): Promise<string[]> {
  const folder = mkdtempSync(join(tmpdir(), 'muxcrew-'));
  const server = createServer({ allowHalfOpen: true }).listen(join(folder, 's'));
  try {
    await once(server, 'listening');
    const connected = once(server, 'connection', { signal: AbortSignal.timeout(CONNECT_MS) });
    connected.catch(() => {});
    const probe = [process.execPath, installed('dist', 'login-probe.js'), join(folder, 's')];
    if (!(await new TmuxServer(home.tmuxLabel).runInBackground(probe).catch(() => false))) return [];
    const [socket] = (await connected) as [Socket];
    return (await json(socket.end(JSON.stringify({ ids, env })))) as string[];
  } finally {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
