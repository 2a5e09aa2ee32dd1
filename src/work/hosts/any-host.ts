import type { AgentContext } from '../../core/agent-context.ts';
import { isPool } from '../../core/hosts/hosts.ts';
import { ANY_HOST, hostOfMachine, THIS_MACHINE } from '../../core/hosts/names.ts';
import type { Host } from '../../core/hosts/tables.ts';
import { isReady, limitsOf, roomOn } from '../../core/runs/admit.ts';
import { findHolds } from '../../core/runs/holds.ts';
import type { Placed } from '../../core/runs/purpose.ts';
import type { Db } from '../../system/db/store.ts';
import { enginesOf } from '../conversations/engine-choice.ts';
import { hostGate, MOST_PENDING, NO_ROOM } from './gate.ts';

/** A job needs at least its worktree and its packages. */
const LEAST_FREE_BYTES = 200 * 1024 ** 2;
const PROBE_EVERY_MS = 60_000;

const probedAt = new Map<string, number>();

export async function isHeldElsewhere(context: AgentContext, db: Db, run: Placed): Promise<boolean> {
  const gates = context.gates.filter((gate) => gate !== hostGate);
  return (await findHolds({ ...context, gates }, db, [{ ...run, machine: ANY_HOST }])).size > 0;
}

/** Of the SSH hosts with that engine, the one with most free slots. After those comes a pool, and then this machine. */
export async function hostWithRoom(
  context: AgentContext,
  engine: string,
  queue: Placed[],
): Promise<string | undefined> {
  const { hosts, config } = context;
  const limits = limitsOf(await config.current());
  // Those that are about to start count too.
  const placed = queue.filter((run) => run.state !== 'queued' || (isReady(run) && (!run.hold || run.hold === NO_ROOM)));
  const free = (machine: string | null) => {
    const { slots, processes } = roomOn(machine, placed, limits, hosts);
    return Math.min(slots, processes);
  };
  const fit = [...hosts.added.values()].filter((host) => isFit(host, engine));
  const [best] = fit
    .filter(({ name }) => hosts.remote(name) && free(name) > 0)
    .sort((a, b) => free(b.name) - free(a.name));
  const isFull = ({ name }: Host) =>
    hosts.pendingIn(name).some((machine) => hosts.links.get(machine)?.hasFailed) ||
    queue.filter(({ machine }) => machine && hostOfMachine(machine) === name && !hosts.remote(machine)).length >=
      MOST_PENDING;
  const pool = fit.find((host) => isPool(host) && !isFull(host));
  if (best || pool) return (best ?? pool)?.name;
  // Otherwise the first jobs after a start of the daemon would all run here.
  if (fit.some(({ name }) => hosts.links.has(name) && !hosts.remote(name) && !hosts.links.get(name)?.fault))
    return undefined;
  return free(null) > 0 && (await worksHere(context, engine)) ? THIS_MACHINE : undefined;
}

const isFit = ({ isDraining, findings }: Host, engine: string) =>
  !isDraining &&
  !findings.fault &&
  findings.load.freeDiskBytes > LEAST_FREE_BYTES &&
  findings.engines.some(({ id, fault }) => id === engine && !fault);

/** The queue cannot wait for a probe, so it is asked again after one. */
async function worksHere(context: AgentContext, id: string): Promise<boolean> {
  const { hosts, environments, store } = context;
  if (hosts.local.clis.wasUsable(id)) return true;
  if (Date.now() - (probedAt.get(id) ?? 0) < PROBE_EVERY_MS) return false;
  probedAt.set(id, Date.now());
  async function probe(): Promise<void> {
    const engine = (await enginesOf(context)).find((one) => one.id === id);
    if (!engine || (await hosts.local.clis.status(engine, await environments.ofCaller(undefined))).fault) return;
    await store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'queue.changed' }));
  }
  probe().catch(() => {});
  return false;
}
