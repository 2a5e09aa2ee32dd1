import type { Purpose } from '../../core/runs/purpose.ts';
import type { Run } from '../../core/runs/tables.ts';
import type { SearchContext } from '../../knowledge/search/indexer.ts';
import type { Tx } from '../../system/db/store.ts';
import { agentTask, type Part } from '../../work/conversations/agent-task.ts';
import { work } from '../../work/conversations/work.ts';
import { getAgentJob } from '../../work/jobs/find.ts';
import { loadSite, type Site } from '../../work/jobs/site.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { forAgent } from '../../work/workspaces/run-spec.ts';
import { sandboxOf } from '../../work/workspaces/sandbox.ts';
import { settleChat } from './open-cards.ts';

/** What one kind of thread adds to a job's way of queueing, holding and resuming its agent. */
export interface ThreadRole {
  /** It may also move the site's workplace. */
  part(context: SearchContext, site: Site, run: Run): Part | Promise<Part>;
  /** Its agent has answered, or has failed for good. */
  onConcluded?(tx: Tx, thread: AgentJob): Promise<void>;
}

export const READ_ONLY = 'You can read and search files, and change none.';

export function threadPurpose({ part, onConcluded }: ThreadRole): Purpose {
  return {
    ...work,
    async prepare(context: SearchContext, run) {
      const site = await loadSite(context, run.jobId);
      const task = await agentTask(context, site, run, await part(context, site, run));
      const sandbox = task.isSandboxed ? await sandboxOf(site, site.workplace.path) : undefined;
      return {
        sandbox: sandbox && forAgent(sandbox, task),
        title: site.job.title,
        cwd: site.workplace.path,
        ownsCwd: false,
        variables: { MUXCREW_JOB: site.job.id },
        task,
      };
    },
    async onEnd(tx, run, exit, unsaid) {
      const wasCurrent = (await getAgentJob(tx.db, run.jobId)).runId === run.id;
      await work.onEnd(tx, run, exit, unsaid);
      const thread = await getAgentJob(tx.db, run.jobId);
      if (!wasCurrent || thread.runId !== null) return;
      await onConcluded?.(tx, thread);
      await settleChat(tx, thread.id);
    },
  };
}
