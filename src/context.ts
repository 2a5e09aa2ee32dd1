import type { Logger } from 'pino';
import type { KeyedLock } from './async/keyed-lock.ts';
import type { Bots } from './bots/supervisor.ts';
import type { HomeConfig } from './config/home-config.ts';
import type { Store } from './db/store.ts';
import type { Probes } from './engines/probe.ts';
import type { Environments } from './environments/environments.ts';
import type { Plugins } from './extensions/plugins.ts';
import type { Home } from './home/paths.ts';
import type { Pairing } from './pairing.ts';
import type { Gate } from './runs/holds.ts';
import type { Indexer } from './search/indexer.ts';
import type { TmuxServer } from './tmux/server.ts';
import type { Page } from './web/listener.ts';

/** What every part of a running daemon shares. */
export interface Context {
  home: Home;
  store: Store;
  config: HomeConfig;
  tmux: TmuxServer;
  probes: Probes;
  /** Whatever can keep a queued agent from starting. */
  gates: Gate[];
  environments: Environments;
  /** Keyed by path: one thing at a time is done to a worktree. */
  inWorktree: KeyedLock;
  bots: Bots;
  indexer: Indexer;
  plugins: Plugins;
  page: Page;
  pairing: Pairing;
  log: Logger;
}

/** A part of the daemon that acts by itself. It begins by comparing the database with the world. */
export interface Service {
  stop(): Promise<void>;
}
