// The words for a host, on every surface.

import { ANY_HOST, THIS_MACHINE } from '../../core/hosts/names.ts';
import { plural } from '../../lib/text/quantities.ts';
import type { Output } from './client.ts';

export type HostView = Output<'hosts.list'>[number];

/** Where a job runs, as a phrase. Nothing is said of this machine. */
export function describePlace(host: string | null): string | undefined {
  if (!host || host === THIS_MACHINE) return undefined;
  return host === ANY_HOST ? 'on any host' : `on ${host}`;
}

/** What a job can be given as its host. With none added there is nothing to choose. */
export const placesAmong = (added: string[]) => (added.length > 0 ? [THIS_MACHINE, ...added, ANY_HOST] : []);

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

export const describeHost = (host: HostView) =>
  [host.state, `${describeSlots(host)} agents`, plural(host.jobs.length, 'job'), describeLoad(host)]
    .filter(Boolean)
    .join(' · ');

export const REMOVAL =
  'Its jobs go on here, with their files. It is refused while an agent works there, or if files cannot be fetched.';
export const FORCED_REMOVAL =
  'Only for a host that is gone for good. Its jobs go on here from their last checkpoints, and any later work is lost.';

export const describeRemoval = ({ name, movedJobs }: Output<'hosts.remove'>) =>
  `Removed ${name}.${movedJobs.length > 0 ? ` On this machine now: ${movedJobs.join(', ')}` : ''}`;

export const describeHostFault = (fault: string) =>
  `${fault.replace(/\.?$/, '.')} What is shown of the job may be old.`;
