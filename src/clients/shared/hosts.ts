// The words for a host, on every surface.
import type { Output } from './client.ts';

export type HostView = Output<'hosts.list'>[number];

const gigabytes = (bytes: number) => `${(bytes / 1e9).toFixed(1)} GB`;

export const describeEngines = ({ engines }: HostView) =>
  engines.flatMap(({ id, fault }) => (fault || id === 'demo' ? [] : id)).join(', ') || 'none';

export const describeSlots = ({ slots: { used, max } }: HostView) => (max === null ? `${used}` : `${used} of ${max}`);

export function describeLoad({ load, nodes, kind }: HostView): string {
  if (kind === 'nomad') return `${nodes.filter(({ isUsable }) => isUsable).length} of ${nodes.length} clients ready`;
  if (!load) return '';
  return `${load.load.toFixed(1)} on ${load.cores} cores, ${gigabytes(load.freeMemoryBytes)} free`;
}

/** What keeps jobs from it or limits them, each with its fix. */
export function faultsOf(host: HostView): string[] {
  const { fault, sandboxFault, engines, load, kind } = host;
  if (host.state === 'away') return fault ? [fault] : [];
  const hasNone = kind !== 'local' && !engines.some(({ id }) => id !== 'demo');
  return [
    fault,
    hasNone && 'No agent CLI was found in its login shell. Install one there and log in, then add the host again.',
    ...engines.map((engine) => engine.fault),
    sandboxFault && `It has no sandbox, so commands are asked about. ${sandboxFault}`,
    load &&
      load.freeDiskBytes < 1024 ** 3 &&
      `Its disk has only ${gigabytes(load.freeDiskBytes)} free. Make room there.`,
  ].filter((one) => typeof one === 'string');
}
