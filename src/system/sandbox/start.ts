import { join } from 'node:path';
import { platform } from '../platform/platform.ts';
import type { Environment } from '../process/environment.ts';
import { bubblewrapOnce, startBubblewrap } from './bubblewrap.ts';
import type { Container, Place } from './spec.ts';

interface Wishes {
  /** A private folder for its files. */
  folder: string;
  /** Where loopback is shared: whether commands may reach a service that listens on this port. */
  mayReach(port: number): boolean;
  parent?: string[];
}

/** Starts this system's kind of sandbox. */
export async function startContainer(places: Place[], env: Environment, wishes: Wishes): Promise<Container> {
  if (platform.sandbox === 'bubblewrap') return startBubblewrap(places, env, wishes.parent);
  const { startSeatbelt } = await import('./seatbelt.ts');
  const closed = platform
    .sockets()
    .flatMap(({ port, isListening }) => (isListening && !wishes.mayReach(port) ? port : []));
  return startSeatbelt(places, closed, join(wishes.folder, 'profile.sb'));
}

/** Runs the command that follows it in a new sandbox with no network. It can be used long after this run. */
export async function oneCommandSandbox(places: Place[], env: Environment): Promise<string[]> {
  return platform.sandbox === 'bubblewrap'
    ? bubblewrapOnce(places, env)
    : (await import('./seatbelt.ts')).seatbeltOnce(places);
}
