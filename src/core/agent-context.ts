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

/** Tells for each queued run why it may not start yet. It must not write. */
export type Gate = (
  context: AgentContext,
  db: Db,
  queued: QueuedRun[],
) => Promise<(run: QueuedRun) => Hold | undefined>;
