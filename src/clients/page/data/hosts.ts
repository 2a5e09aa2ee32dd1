import type { HostView } from '../../shared/hosts.ts';
import { changesHostNames, changesHosts } from '../../shared/live.ts';
import { type Live, useLive } from './live.ts';

/** Those that are added. */
export const useHostNames = () => useLive('config.hosts', {}, changesHostNames).value ?? [];

/** This machine first. It reaches every host, so it is asked only if it is wanted. */
export function useHosts(isWanted = true): Live<HostView[]> {
  const hosts: Live<HostView[]> = useLive(
    'hosts.list',
    isWanted ? {} : undefined,
    changesHosts(() => hosts.value),
  );
  return hosts;
}
