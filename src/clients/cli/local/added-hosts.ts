import type { Client } from '../../shared/client.ts';
import type { HostView } from '../../shared/hosts.ts';

/** For commands that start no daemon. Only one that runs knows the hosts, and with none added it probes no CLI. */
export async function askAddedHosts(client: Client): Promise<HostView[]> {
  const names = await client.call('config.hosts', {}).catch(() => []);
  return names.length > 0 ? (await client.call('hosts.list', {})).filter(({ kind }) => kind !== 'local') : [];
}
