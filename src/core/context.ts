import type { Logger } from 'pino';
import type { Probes } from '../engines/probe.ts';
import type { KeyedLock } from '../lib/async/keyed-lock.ts';
import type { Store } from '../system/db/store.ts';
import type { Environments } from '../system/environments/environments.ts';
import type { Home } from '../system/home/paths.ts';
import type { TmuxServer } from '../system/tmux/server.ts';
import type { HomeConfig } from './config/home-config.ts';

/** The home, and the daemon's links to the system. A feature that needs more names a type that extends this. */
export interface Context {
  home: Home;
  store: Store;
  config: HomeConfig;
  tmux: TmuxServer;
  probes: Probes;
  environments: Environments;
  /** Keyed by path: one thing at a time is done to a worktree. */
  inWorktree: KeyedLock;
  log: Logger;
}

/** A part of the daemon that acts by itself. It begins by comparing the database with the world. */
export interface Stoppable {
  stop(): Promise<void>;
}
