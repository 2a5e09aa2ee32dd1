import { and, isNotNull, sql } from 'drizzle-orm';
import type { Gate } from '../../core/agent-context.ts';
import { ANY_HOST, hostOfMachine } from '../../core/hosts/names.ts';
import { runs } from '../../core/runs/tables.ts';
import { amongIdsOf } from '../../system/db/among.ts';
import { checkouts } from '../workspaces/tables.ts';

/** Each asks Nomad again every few seconds, so the jobs behind these wait in our own queue. */
export const MOST_PENDING = 4;

export const NO_ROOM = 'no host with its engine has room';

/** An agent waits in the queue, where it takes no slot, until its machine can have it. */
export const hostGate: Gate = async ({ hosts }, db, queued) => {
  const onDraining = queued.filter(({ machine }) => machine && hosts.added.get(hostOfMachine(machine))?.isDraining);
  const begun =
    onDraining.length > 0
      ? await db
          .select({ id: runs.id })
          .from(runs)
          .innerJoin(checkouts, sql`${checkouts.workspaceId} = coalesce(${runs.ownerId}, ${runs.jobId})`)
          .where(and(amongIdsOf(runs.id, onDraining), isNotNull(checkouts.startCommit)))
      : [];
  return (run) => {
    const { id, jobId, machine } = run;
    if (machine === null) return undefined;
    if (hosts.heldUntil > new Date()) return { reason: 'muxcrew is being stopped', until: hosts.heldUntil };
    if (machine === ANY_HOST) return { reason: NO_ROOM };
    if (onDraining.includes(run) && !begun.some((one) => one.id === id))
      return { reason: `${hostOfMachine(machine)} takes no new work. To move it: muxcrew retry ${jobId} --host any` };
    const pending = hosts.links.has(machine) ? [] : hosts.pendingIn(hostOfMachine(machine));
    if (pending.length >= MOST_PENDING) return { reason: hosts.whyAway(pending[0] ?? '') };
    hosts.link(machine);
    return hosts.remote(machine) ? undefined : { reason: hosts.whyAway(machine) };
  };
};
