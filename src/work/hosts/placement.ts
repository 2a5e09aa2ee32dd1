// Which machine each run goes to. Within a pool that is Nomad's to say, and here every job simply has a machine of its own.
import { eq, sql } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import { ANY_HOST, hostOfMachine, THIS_MACHINE } from '../../core/hosts/names.ts';
import { isReady } from '../../core/runs/admit.ts';
import type { Placed, Placement } from '../../core/runs/purpose.ts';
import { runs } from '../../core/runs/tables.ts';
import { amongIdsOf } from '../../system/db/among.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { getJob } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { noteOnJob } from '../jobs/write.ts';
import type { CheckInput } from '../merge/check.ts';
import { workspaces } from '../workspaces/tables.ts';
import { hostWithRoom, isHeldElsewhere } from './any-host.ts';
import { fetchFilesOfRun } from './files/fetch-run.ts';
import { sendRun } from './files/send-run.ts';
import { setHost } from './set-host.ts';

/** Those that work in a job's worktree. A thread only reads, so it has the one here. */
const IN_WORKTREE = ['work', 'plan', 'takeover', 'lead', 'member', 'command', 'teardown', 'preview'];
const CHECKS = ['check', 'base-check', 'merge-check'];

type Wish = Awaited<ReturnType<typeof wishesOf>>[number];

export function placement(context: AgentContext): Placement {
  const { hosts } = context;

  /** A check that holds up its project's merges does not wait for a host. */
  const runsHereInstead = ({ purpose, jobState }: Wish, machine: string | null) =>
    CHECKS.includes(purpose) &&
    jobState === 'merging' &&
    machine !== null &&
    Boolean(hosts.links.get(machine)?.hasFailed);

  async function hostFor(tx: Tx, run: Placed, wish: Wish, queue: Placed[]): Promise<string> {
    const { host, ownerId } = wish;
    if (host === THIS_MACHINE || hosts.added.has(host)) return host;
    if (host === ANY_HOST && run.engine === null) return THIS_MACHINE;
    // One that waits for something else would take a place that it cannot use.
    if (host === ANY_HOST && (!isReady(run) || (await isHeldElsewhere(context, tx.db, run)))) return ANY_HOST;
    const chosen = host === ANY_HOST ? await hostWithRoom(context, run.engine ?? '', queue) : THIS_MACHINE;
    if (chosen) await setHost(tx, await getJob(tx.db, ownerId), chosen);
    return chosen ?? ANY_HOST;
  }

  return {
    async place(tx, queue) {
      const isCutOff = ({ state, machine }: Placed) => state !== 'queued' && machine !== null && !hosts.remote(machine);
      const due = queue.filter((run) => run.state === 'queued' || isCutOff(run));
      const wishes = new Map((await wishesOf(tx.db, due)).map((wish) => [wish.id, wish]));
      // Until its turn, none counts against this machine's slots.
      const before = new Map(due.map(({ id, machine }) => [id, machine]));
      for (const run of due)
        if (run.state === 'queued' && wishes.get(run.id)?.host === ANY_HOST) run.machine = ANY_HOST;
      const left: Placed[] = [];
      for (const run of due) {
        const wish = wishes.get(run.id);
        const host = wish && goesToHost(wish) ? await hostFor(tx, run, wish, queue) : THIS_MACHINE;
        const own = hosts.machineFor(host, wish?.ownerId ?? '');
        const machine = wish && runsHereInstead(wish, own) ? null : own;
        if (run.state === 'queued' && machine !== own)
          noteOnJob(tx, run.jobId, `${hostOfMachine(own)} is away, so this check runs on this machine.`);
        if (run.state === 'queued') run.machine = machine;
        if (machine === before.get(run.id)) continue;
        if (run.state === 'queued') await tx.db.update(runs).set({ machine }).where(eq(runs.id, run.id));
        else left.push(run);
      }
      return left;
    },

    send: (run, machine, assignment) => sendRun(context, run, machine, assignment),

    async fetchFiles(run, hasSucceeded) {
      if (!CHECKS.includes(run.purpose)) await fetchFilesOfRun(context, run, hasSucceeded);
    },
  };
}

/** A set-up that is only there for git's hooks runs here, where those do. */
function goesToHost({ purpose, check }: Wish): boolean {
  const input: CheckInput | null = check === null ? null : JSON.parse(check);
  return input ? Boolean(input.content && !input.task.stamp) : IN_WORKTREE.includes(purpose);
}

function wishesOf(db: Db, which: Placed[]) {
  if (which.length === 0) return [];
  return db
    .select({
      id: runs.id,
      purpose: runs.purpose,
      check: sql<string | null>`case when ${runs.purpose} in ${CHECKS} then ${runs.input} end`,
      jobState: jobs.state,
      ownerId: workspaces.id,
      host: workspaces.host,
    })
    .from(runs)
    .innerJoin(jobs, eq(jobs.id, runs.jobId))
    .innerJoin(
      workspaces,
      sql`${workspaces.id} = case when ${jobs.kind} in ('member', 'preview') then ${jobs.parentId} else ${jobs.id} end`,
    )
    .where(amongIdsOf(runs.id, which));
}
