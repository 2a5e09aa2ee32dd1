// From a host's address to a connection. It is loaded only once a host is needed.
import type { Store } from '../../system/db/store.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Environment } from '../../system/process/environment.ts';
import { parseAddress } from '../../system/remote/address.ts';
import { NomadPool } from '../../system/remote/nomad.ts';
import { sshRoute } from '../../system/remote/ssh.ts';
import type { HomeConfig } from '../config/home-config.ts';
import { type Connected, connect, idOfHome } from './connect.ts';
import type { Unplaced } from './link.ts';
import type { Host } from './tables.ts';
import { answerToolCalls } from './tool-calls.ts';

type Named = Pick<Host, 'name' | 'address'>;

/** Undefined for an SSH host. */
export function poolOf(home: Home, { name, address }: Named, env: Environment): NomadPool | undefined {
  const parsed = parseAddress(address);
  return parsed.kind === 'nomad' ? new NomadPool(parsed, { homeId: idOfHome(home), name, env }) : undefined;
}

export async function reach(
  { home, config, store }: { home: Home; config: HomeConfig; store: Store },
  host: Named,
  machine: string,
  env: Environment,
): Promise<Connected | Unplaced> {
  const address = parseAddress(host.address);
  const found =
    address.kind === 'ssh'
      ? { route: sshRoute(address) }
      : await (poolOf(home, host, env) as NomadPool).place(machine.slice(host.name.length + 1));
  if ('waiting' in found) return found;
  const connected = await connect(home, config, machine, found.route, env);
  // It ends with the connection, or at a call that is no tool's.
  answerToolCalls(home, store.db, connected.machine).catch(connected.close);
  return connected;
}
