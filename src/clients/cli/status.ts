import { isNotListening } from '../../core/api/transport.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { describeHost, faultsOf } from '../shared/hosts.ts';
import { askAddedHosts } from './local/added-hosts.ts';
import type { Session } from './session.ts';

/** Prints how the daemon is, without starting it. */
export async function printStatus(session: Session, headline?: string): Promise<void> {
  const { home, paint } = session;
  const daemon = await session.client
    .call('daemon.status', {})
    .catch((error) => (isNotListening(error) ? undefined : Promise.reject(error)));
  const hosts = daemon ? await askAddedHosts(session.client) : [];
  const status = {
    running: daemon !== undefined,
    pid: daemon?.pid ?? null,
    tmuxLabel: home.tmuxLabel,
    url: daemon?.url ?? null,
    socket: home.apiSocket,
    home: home.root,
    version: daemon?.version ?? null,
    hosts: hosts.map((host) => ({ name: host.name, state: host.state, faults: faultsOf(host) })),
  };
  await session.print(status, () => {
    const state = daemon ? `${paint.green('running')} (pid ${daemon.pid}, version ${daemon.version})` : 'not running';
    return [
      headline ?? `The daemon is ${state}.`,
      ...(status.url ? [paint.dim(`  page  ${status.url} (muxcrew web signs you in)`)] : []),
      paint.dim(`  home  ${home.root}`),
      paint.dim(`  tmux  tmux -L ${home.tmuxLabel}`),
      ...hosts.flatMap((host) => [
        paint.dim(`  host  ${host.name}: ${describeHost(host)}`),
        ...faultsOf(host).map((fault) => paint.yellow(`        ${oneLine(fault)}`)),
      ]),
    ].join('\n');
  });
}
