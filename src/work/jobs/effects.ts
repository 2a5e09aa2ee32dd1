import { and, eq, isNotNull, ne } from 'drizzle-orm';
import type { Hosts } from '../../core/hosts/hosts.ts';
import { hostOfMachine } from '../../core/hosts/names.ts';
import { grants } from '../../core/projects/tables.ts';
import type { Effects } from '../../core/runs/purpose.ts';
import { isUnended, sendCommand } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { newId } from '../../lib/ids.ts';
import { getAgentJob, getJob } from './find.ts';
import type { Status } from './status.ts';
import { jobs } from './tables.ts';
import { moveJob } from './write.ts';

export function jobEffects(hosts: Hosts): Effects {
  return {
    // Stored from the journal, not from the answer, because only the runner knows which answer came first.
    async 'request.answered'(tx, run, { grant }) {
      if (!grant) return;
      const { projectId, parentId, kind } = await getJob(tx.db, run.jobId);
      const owner = run.ownerId ?? (kind === 'preview' ? parentId : run.jobId);
      await tx.db.insert(grants).values({
        id: newId(),
        projectId,
        jobId: grant.scope === 'job' ? owner : null,
        host: run.machine && hostOfMachine(run.machine),
        rule: grant.rule,
      });
      if (grant.scope === 'job') return;
      const concerned = grant.rule.type === 'host' ? undefined : isNotNull(runs.engine);
      const others = await tx.db
        .select({ id: runs.id, jobId: runs.jobId, machine: runs.machine })
        .from(runs)
        .innerJoin(jobs, eq(jobs.id, runs.jobId))
        .where(and(isUnended, concerned, eq(jobs.projectId, projectId), ne(runs.id, run.id)));
      const holdsFor = (machine: string | null) =>
        !run.machine || hostOfMachine(machine) === hostOfMachine(run.machine);
      for (const other of others.filter(({ machine }) => holdsFor(machine)))
        await sendCommand(tx, other, { type: 'allow', rule: grant.rule });
    },

    async 'runner.stalled'(tx, run, { silentMs }) {
      const job = await getAgentJob(tx.db, run.jobId);
      const status: Status | null = silentMs === null ? null : { kind: 'stalled', silentMs };
      if (job.runId === run.id && job.state === 'running') await moveJob(tx, job, 'running', { status });
    },

    async 'runner.ended'(_tx, run, { exit }) {
      if (run.engine && exit.outcome === 'failed' && exit.cause === 'auth')
        hosts.find(run.machine)?.clis.forget(run.engine);
    },
  };
}
