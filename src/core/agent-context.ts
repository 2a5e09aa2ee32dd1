import type { Db } from '../system/db/store.ts';
import type { Context } from './context.ts';
import type { Plugins } from './plugins/plugins.ts';
import type { Hold, QueuedRun } from './runs/hold.ts';

/** For the features that choose, queue or start agents. */
export interface AgentContext extends Context {
  plugins: Plugins;
  /** Whatever can keep a queued agent from starting. */
  gates: Gate[];
}

/** It only reads, and gives the hold on each of these runs. */
export type Gate = (
  context: AgentContext,
  db: Db,
  queued: QueuedRun[],
) => Promise<(run: QueuedRun) => Hold | undefined>;
