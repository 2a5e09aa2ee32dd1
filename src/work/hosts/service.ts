import type { AgentContext } from '../../core/agent-context.ts';
import { startBackgroundTask } from '../../core/background.ts';
import type { Stoppable } from '../../core/context.ts';
import { isPool } from '../../core/hosts/hosts.ts';
import { MachineAway } from '../../core/hosts/machine.ts';
import { hostOfMachine } from '../../core/hosts/names.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { findAllocations, releaseAllocations } from './pools.ts';
import { startPreviewForwarding } from './previews.ts';
import { leaveUnreached, stopLeftRuns, takeWorktrees } from './tidy.ts';

const POOL_LOOK_MS = 60_000;

/** Keeps the links up, and each machine free of what has left it. */
export function startHosts(context: AgentContext): Stoppable {
  const { hosts, store, log } = context;
  const warn = (error: unknown) => log.warn({ error: messageOf(error) }, 'hosts');
  /** The machines on which something had to stay. */
  const untidy = new Set<string>();
  const tidier = createWorker(async (name: string) => {
    const machine = hosts.remote(name);
    untidy.delete(name);
    const faults = await (machine && takeWorktrees(context, machine))?.catch((error) =>
      error instanceof MachineAway ? undefined : Promise.reject(error),
    );
    if (!faults?.size) return;
    untidy.add(name);
    log.warn({ machine: name, faults: Object.fromEntries(faults) }, 'cannot take worktrees from a host yet');
  }, warn);

  const links = hosts.start(async (machine) => {
    await stopLeftRuns(context, machine);
    const host = hosts.added.get(hostOfMachine(machine.name));
    // A CLI may have been installed or logged in since. A pool's machines are new for each job, and go by the first.
    if (host && !isPool(host)) hosts.inspect(machine).catch(warn);
  });
  const unlistenToLinks = hosts.listen((name) => tidier.wake(name));
  const unlisten = store.listen((events) => {
    for (const { type, json, jobId } of events) {
      if (type === 'job.host') {
        leaveUnreached(context, jobId ?? '').catch(warn);
        tidier.wake(JSON.parse(json).from);
      }
      if (type === 'run.ended') for (const name of untidy) tidier.wake(name);
    }
  });

  const lookedAt = new Map<string, number>();
  const pools = startBackgroundTask(context, {
    name: 'pools',
    everyMs: POOL_LOOK_MS,
    wakesOn: ({ type }) =>
      type === 'host.changed' || (lookedAt.size > 0 && /^(run\.ended|job\.cleaned|job\.host)$/.test(type)),
    async pass() {
      const looks = [...hosts.added.values()].filter(isPool).map(async (host) => {
        if (Date.now() - (lookedAt.get(host.name) ?? 0) >= POOL_LOOK_MS) {
          lookedAt.set(host.name, Date.now());
          await findAllocations(context, host).catch(warn);
        }
        for (const [jobId, fault] of await releaseAllocations(context, host))
          log.warn({ jobId, fault }, 'an allocation has to stay');
      });
      await Promise.all(looks);
    },
  });
  const previews = startPreviewForwarding(context);
  return {
    async stop() {
      unlisten();
      unlistenToLinks();
      await links.stop();
      await Promise.all([tidier.stop(), pools.stop(), previews.stop()]);
    },
  };
}
