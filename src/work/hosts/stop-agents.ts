import { and, isNotNull } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import { isPool } from '../../core/hosts/hosts.ts';
import { hostOfMachine } from '../../core/hosts/names.ts';
import { findUnended, isLive, stopRuns } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { until } from '../../lib/async/until.ts';
import { releaseAllocations } from './pools.ts';

const STOP_MS = 15_000;
/** Long enough for the daemon to be stopped. If it is not, the queue goes on. */
const HOLD_MS = 60_000;

/** For `down --all`. Gives the hosts that still have a run, which gets its stop when a daemon next reaches it. */
export async function stopAgentsOnHosts(context: AgentContext): Promise<string[]> {
  const { hosts, store } = context;
  const findLive = () => findUnended(store.db, and(isLive, isNotNull(runs.machine)));
  if (hosts.added.size === 0) return [];
  hosts.heldUntil = new Date(Date.now() + HOLD_MS);
  const live = await findLive();
  await store.transact(async (tx) => {
    for (const { jobId } of live) await stopRuns(tx, jobId);
  });
  const hasFailed = (machine: string | null) => hosts.link(machine ?? '')?.hasFailed ?? true;
  await until(async () => (await findLive()).every(({ machine }) => hasFailed(machine)), STOP_MS);
  for (const pool of [...hosts.added.values()].filter(isPool))
    await releaseAllocations(context, pool, { takesAll: true });
  return [...new Set((await findLive()).map(({ machine }) => hostOfMachine(machine)))];
}
