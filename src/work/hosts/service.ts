import { startBackgroundTask } from '../../core/background.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { isPool } from '../../core/hosts/hosts.ts';
import { MachineAway } from '../../core/hosts/machine.ts';
import { hostOfMachine } from '../../core/hosts/names.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { findAllocations, releaseAllocations } from './pools.ts';
import { startPreviewForwarding } from './previews.ts';
import { stopLeftRuns, takeWorktrees } from './tidy.ts';

const POOL_LOOK_MS = 60_000;

/** Keeps the links up, and each machine free of what has left it. */
export function startHosts(context: Context): Stoppable {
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
    for (const { type, json } of hosts.added.size > 0 ? events : []) {
      if (type === 'job.host') tidier.wake(JSON.parse(json).from);
      if (type === 'run.ended') for (const name of untidy) tidier.wake(name);
    }
  });

  const known = new Set<string>();
  const pools = startBackgroundTask(context, {
    name: 'pools',
    everyMs: POOL_LOOK_MS,
    wakesOn: ({ type }) =>
      (known.size > 0 && /^(run\.ended|job\.cleaned|job\.host)$/.test(type)) || type === 'host.changed',
    async pass() {
      for (const host of [...hosts.added.values()].filter((one) => isPool(one) && !known.has(one.name)))
        await findAllocations(context, host).then(() => known.add(host.name), warn);
      await releaseAllocations(context).catch(warn);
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
