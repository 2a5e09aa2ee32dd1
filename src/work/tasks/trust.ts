import { eq } from 'drizzle-orm';
import { stringify } from 'smol-toml';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { roleOf } from '../../core/decisions/card.ts';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import { trustIn } from '../../core/projects/settings.ts';
import { REPOSITORY_CONFIG, type Survey } from '../../core/projects/survey.ts';
import { trust } from '../../core/projects/tables.ts';
import { about, askAboutContent } from '../../core/projects/trust.ts';
import { findUnended, releaseRuns } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { getAgentJob } from '../jobs/find.ts';
import type { AgentJob } from '../jobs/types.ts';
import { addWarning, moveJob } from '../jobs/write.ts';

/** Asks about a repository's settings if nobody has yet. Returns what the job's run must wait for, if anything. */
export async function askForTrust(tx: Tx, job: AgentJob): Promise<string | null> {
  const { needsTrust } = job.survey;
  if (!needsTrust) return null;
  const answer = await trustIn(tx.db, job.projectId, job.survey);
  if (answer === false)
    addWarning(tx, job.id, `You chose to ignore ${REPOSITORY_CONFIG}. To be asked again: muxcrew project distrust`);
  if (answer !== undefined) return null;
  const title = `Trust ${REPOSITORY_CONFIG}? These settings run commands or allow more.`;
  return askAboutContent(tx, job.projectId, job.id, {
    digest: needsTrust.digest,
    title,
    body: stringify(needsTrust.settings).trim(),
  });
}

/** A fresh survey for a stage that cannot wait for trust: settings that would need it stay as they were. */
export async function settledSurvey(db: Db, job: AgentJob, fresh: Survey): Promise<Survey> {
  return (await trustIn(db, job.projectId, fresh)) === undefined
    ? { ...fresh, needsTrust: job.survey.needsTrust }
    : fresh;
}

export async function withdrawUnneededTrust(tx: Tx, subject: string): Promise<void> {
  if ((await findUnended(tx.db, eq(runs.heldFor, subject))).length === 0)
    await voidDecisions(tx, about(subject), 'no job waits for it');
}

export const trustDecision: DecisionKind = {
  async apply(tx, { subject, card: question }, answer) {
    const [projectId = '', digest = ''] = subject.split(' ');
    await tx.db.insert(trust).values({ projectId, digest, isTrusted: roleOf(question, answer) === 'approve' });
    for (const run of await releaseRuns(tx, subject)) {
      const job = await getAgentJob(tx.db, run.jobId);
      if (job.runId === run.id) await moveJob(tx, job, 'queued');
    }
  },
};
