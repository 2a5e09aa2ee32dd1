// A fork's pull request is a stranger's code, and the set-up and the check would run it with nobody asked.
import { type Settings, trustInContent } from '../../core/projects/settings.ts';
import { askAboutContent } from '../../core/projects/trust.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { wholeOf } from '../jobs/parts.ts';
import { type AgentJob, findCheckout } from '../jobs/types.ts';

const MEANING = `If you trust it, the set-up, the check and the agent's commands run it in the sandbox, with its later commits too. It gets none of the files that .worktreeinclude lists. It can read your environment variables, your package managers' tokens and the other files of your checkout.

If you do not, the job goes on with no set-up and no check, and its agent asks before it acts. That is enough for a review.`;

const WITHOUT_RUNNING = { setup: undefined, check: '', teardown: undefined, mode: 'reviewed' } as const;

function forkIn(job: AgentJob) {
  const whole = wholeOf(job);
  const beginning = findCheckout(whole)?.beginning;
  if (beginning?.pullFrom !== 'fork') return undefined;
  return { projectId: whole.projectId, name: beginning.name, digest: `fork-${beginning.commit}` };
}

export const isFromFork = (job: AgentJob) => forkIn(job) !== undefined;

/** Returns what the job's run must wait for, if anything. Work that nobody attends goes on as after a no. */
export async function askAboutFork(tx: Tx, job: AgentJob): Promise<string | null> {
  const fork = forkIn(job);
  if (!fork || job.isUnattended || (await trustInContent(tx.db, fork.projectId, fork.digest)) !== undefined)
    return null;
  const title = `Trust the code of ${fork.name} to run here? It is from a fork.`;
  return askAboutContent(tx, fork.projectId, job.id, { digest: fork.digest, title, body: MEANING });
}

/** What takes the place of the job's settings while its fork is not trusted. */
export async function limitsOfFork(db: Db, job: AgentJob): Promise<Partial<Settings> | undefined> {
  const fork = forkIn(job);
  return fork && !(await trustInContent(db, fork.projectId, fork.digest)) ? WITHOUT_RUNNING : undefined;
}
