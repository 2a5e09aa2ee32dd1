import type { Logger } from 'pino';
import type { Bots } from '../daemon/bot-supervisor/supervisor.ts';
import type { Page } from '../daemon/web/listener.ts';
import type { Probes } from '../engines/probe.ts';
import type { Indexer } from '../knowledge/search/indexer.ts';
import type { KeyedLock } from '../lib/async/keyed-lock.ts';
import type { Store } from '../system/db/store.ts';
import type { Environments } from '../system/environments/environments.ts';
import type { Home } from '../system/home/paths.ts';
import type { TmuxServer } from '../system/tmux/server.ts';
import type { HomeConfig } from './config/home-config.ts';
import type { Pairing } from './pairing.ts';
import type { Plugins } from './plugins/plugins.ts';
import type { Gate } from './runs/holds.ts';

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
export interface Stoppable {
  stop(): Promise<void>;
}
