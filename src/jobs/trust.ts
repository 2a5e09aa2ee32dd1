import { and, eq } from 'drizzle-orm';
import { stringify } from 'smol-toml';
import type { Db, Tx } from '../db/store.ts';
import type { DecisionKind } from '../decisions/answer.ts';
import { card, roleOf } from '../decisions/card.ts';
import { findOpen, openDecision, voidDecisions } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';
import { trustIn } from '../projects/settings.ts';
import { REPOSITORY_CONFIG, type Survey } from '../projects/survey.ts';
import { trust } from '../projects/tables.ts';
import { findUnended, releaseRuns } from '../runs/queue.ts';
import { runs } from '../runs/tables.ts';
import type { Untrusted } from './crew.ts';
import { getJob, moveJob, noteOnJob } from './rows.ts';
import type { Job } from './tables.ts';

const about = (subject: string) => and(eq(decisions.kind, 'trust'), eq(decisions.subject, subject));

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

/** One decision for all that wait on the same content. Gives its subject. */
export async function askAboutContent(
  tx: Tx,
  projectId: string,
  jobId: string | null,
  { digest, title, body }: Untrusted,
): Promise<string> {
  const subject = `${projectId} ${digest}`;
  if ((await findOpen(tx.db, about(subject))).length > 0) return subject;
  const question = card({
    kind: 'trust',
    title,
    body,
    options: [
      { id: 'trust', label: 'Trust this', key: 'y', role: 'approve' },
      { id: 'ignore', label: 'Do not use it', key: 'n', role: 'deny' },
    ],
  });
  await openDecision(tx, { jobId, subject, card: question });
  return subject;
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
