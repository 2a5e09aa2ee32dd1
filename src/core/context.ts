import type { Logger } from 'pino';
import type { KeyedLock } from '../lib/async/keyed-lock.ts';
import type { Store } from '../system/db/store.ts';
import type { Environments } from '../system/environments/environments.ts';
import type { Home } from '../system/home/paths.ts';
import type { HomeConfig } from './config/home-config.ts';
import type { Hosts } from './hosts/hosts.ts';
import type { Clis } from './hosts/machine.ts';
import type { ReadyWorktrees } from './projects/ready.ts';

/** The home, and the daemon's links to the system. A feature that needs more names a type that extends this. */
export interface Context {
  home: Home;
  store: Store;
  config: HomeConfig;
  hosts: Hosts;
  /** This machine's, except while a job or a run for another is being prepared. */
  clis: Clis;
  environments: Environments;
  /** Keyed by path: one thing at a time is done to a worktree. */
  inWorktree: KeyedLock;
  ready: ReadyWorktrees;
  log: Logger;
}

/** A part of the daemon that acts by itself. It begins by comparing the database with the world. */
export interface Stoppable {
  stop(): Promise<void>;
}

/** For choosing the engine and the model of a job on that host. */
export const onHost = <Own extends Context>(context: Own, host: string, jobId?: string): Own => ({
  ...context,
  clis: context.hosts.clisOf(host, jobId),
});
