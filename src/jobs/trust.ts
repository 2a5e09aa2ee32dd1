import { eq } from 'drizzle-orm';
import { stringify } from 'smol-toml';
import type { Db, Tx } from '../db/store.ts';
import type { DecisionKind } from '../decisions/answer.ts';
import { roleOf } from '../decisions/card.ts';
import { voidDecisions } from '../decisions/lifecycle.ts';
import { trustIn } from '../projects/settings.ts';
import { REPOSITORY_CONFIG, type Survey } from '../projects/survey.ts';
import { trust } from '../projects/tables.ts';
import { about, askAboutContent } from '../projects/trust.ts';
import { findUnended, releaseRuns } from '../runs/queue.ts';
import { runs } from '../runs/tables.ts';
import { getJob, moveJob, noteOnJob } from './rows.ts';
import type { Job } from './tables.ts';

/** Asks about a repository's settings if nobody has yet. Returns what the job's run must wait for, if anything. */
export async function askForTrust(tx: Tx, job: Job): Promise<string | null> {
  const { needsTrust } = job.survey;
  if (!needsTrust) return null;
  const answer = await trustIn(tx.db, job.projectId, job.survey);
  if (answer === false)
    noteOnJob(
      tx,
      job.id,
      `You chose to ignore ${REPOSITORY_CONFIG}. To be asked again: muxcrew project distrust`,
      'warning',
    );
  if (answer !== undefined) return null;
  const title = `Trust ${REPOSITORY_CONFIG}? These settings run commands or allow more.`;
  return askAboutContent(tx, job.projectId, job.id, {
    digest: needsTrust.digest,
    title,
    body: stringify(needsTrust.settings).trim(),
  });
}

/** A fresh survey for a stage that cannot wait for trust: settings that would need it stay as they were. */
export async function settledSurvey(db: Db, job: Job, fresh: Survey): Promise<Survey> {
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
      const job = await getJob(tx.db, run.jobId);
      if (job.runId === run.id) await moveJob(tx, job, 'queued');
    }
  },
};
