import type { Context } from '../../core/context.ts';
import { MachineAway } from '../../core/hosts/machine.ts';
import { type Job, ownerOf } from '../jobs/types.ts';
import { hostOfOwner } from './set-host.ts';

/** Comes before what a person waits for and only the job's host can do, so that it does not happen later, unwatched. */
export async function requireHostOf({ hosts, store }: Context, job: Job): Promise<void> {
  const machine = hosts.machineFor(await hostOfOwner(store.db, job), ownerOf(job));
  const link = machine === null ? undefined : hosts.links.get(machine);
  if (machine === null || !link) return;
  await link.tryNow();
  if (hosts.remote(machine) || link.isUnplaced) return;
  throw new MachineAway(
    `${hosts.whyAway(machine)}\nNothing was changed. Try again once it is back, or move the job: muxcrew retry ${ownerOf(job)} --host local`,
  );
}
