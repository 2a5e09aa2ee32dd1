import { isDeepStrictEqual } from 'node:util';
import { and, eq, isNull } from 'drizzle-orm';
import { stringify } from 'smol-toml';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { roleOf } from '../../core/decisions/card.ts';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import { digestOfServer } from '../../core/mcp/trust.ts';
import { describeRule } from '../../core/projects/grants.ts';
import { trustIn, trustInContent } from '../../core/projects/settings.ts';
import { REPOSITORY_CONFIG, type Survey } from '../../core/projects/survey.ts';
import { trust } from '../../core/projects/tables.ts';
import { about, askAboutContent } from '../../core/projects/trust.ts';
import { findUnended, releaseRuns } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import type { TrustedSettings } from '../../engines/setup-types.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { askAboutFork, isFromFork } from '../github/fork-trust.ts';
import { getAgentJob, selectTasks } from '../jobs/find.ts';
import { partsOf, repositoryOf, spansRepositories, wholeOf } from '../jobs/parts.ts';
import type { Status } from '../jobs/status.ts';
import { jobs } from '../jobs/tables.ts';
import type { AgentJob } from '../jobs/types.ts';
import { isThread } from '../jobs/types.ts';
import { addWarning, moveJob } from '../jobs/write.ts';

export const AWAITING_TRUST: Status = { kind: 'asking', decision: 'trust', about: "the repository's settings" };

/** What a job would use of a repository's own, once it is trusted. */
function itemsToTrust(job: AgentJob) {
  const { needsTrust, mcp, clis } = job.survey;
  // The agent starts in the job's own repository, so only that one's servers and settings for the CLI are used.
  const isOther = wholeOf(job) !== job;
  const own = isOther ? undefined : clis?.[job.engine]?.needsTrust;
  const asJson = (value: object) => JSON.stringify(value, null, 2);
  return [
    ...(needsTrust
      ? [{ name: REPOSITORY_CONFIG, digest: needsTrust.digest, text: stringify(needsTrust.settings).trim() }]
      : []),
    ...Object.entries(isThread(job) || isOther ? {} : mcp.servers).map(([name, server]) => ({
      name: `the MCP server ${name}`,
      digest: digestOfServer(name, server),
      text: asJson(server),
    })),
    ...(own
      ? [
          {
            name: `the project's settings for ${job.engine}`,
            digest: own.digest,
            text: describeCliSettings(own.settings),
          },
        ]
      : []),
  ];
}

function describeCliSettings({ rules = [], caveat, ...rest }: TrustedSettings): string {
  return [
    ...rules.map((rule) => `Allows ${describeRule(rule)}`),
    ...Object.entries(rest).map(([key, value]) => `${key}: ${JSON.stringify(value, null, 2)}`),
    (rest.hooks || rest.toolHooks || rest.mcpServers || rest.plugins) &&
      'Hooks, servers and plugins run in the sandbox.',
    caveat,
  ]
    .filter(Boolean)
    .join('\n');
}

/** Asks about a repository's settings if nobody has yet, in one decision. Returns what the job's run must wait for, if anything. */
export async function askForTrust(tx: Tx, job: AgentJob): Promise<string | null> {
  for (const part of partsOf(job)) {
    const subject = await askAboutRepository(tx, part);
    if (subject) return subject;
  }
  return askAboutFork(tx, job);
}

async function askAboutRepository(tx: Tx, job: AgentJob): Promise<string | null> {
  const where = spansRepositories(job) ? ` in ${repositoryOf(job)}` : '';
  const unanswered = [];
  for (const item of itemsToTrust(job)) {
    const answer = await trustInContent(tx.db, job.projectId, item.digest);
    if (answer === false)
      addWarning(tx, job.id, `You chose to ignore ${item.name}. To be asked again: muxcrew project distrust`);
    if (answer === undefined) unanswered.push(item);
  }
  const [first] = unanswered;
  // Work that nobody attends waits only for muxcrew's own settings, and goes on without the rest.
  if (!first || (job.isUnattended && first.name !== REPOSITORY_CONFIG)) return null;
  return askAboutContent(tx, job.projectId, job.id, {
    digest: unanswered.map(({ digest }) => digest).join(),
    title: `Trust ${unanswered.map(({ name }) => name).join(', ')}${where}? These settings run commands or allow more.`,
    body: unanswered.length === 1 ? first.text : unanswered.map(({ name, text }) => `# ${name}\n${text}`).join('\n\n'),
  });
}

/** A fresh survey for a stage that cannot wait for trust: settings that would need it stay as they were. */
export async function settledSurvey(db: Db, job: AgentJob, fresh: Survey): Promise<Survey> {
  const isUnanswered = (await trustIn(db, job.projectId, fresh)) === undefined;
  return { ...fresh, clis: job.survey.clis, ...(isUnanswered && { needsTrust: job.survey.needsTrust }) };
}

export async function withdrawUnneededTrust(tx: Tx, subject: string): Promise<void> {
  if ((await findUnended(tx.db, eq(runs.heldFor, subject))).length > 0) return;
  await voidDecisions(tx, about(subject), 'no job waits for it');
  await releaseChecks(tx);
}

/** An adopted job waits with no run. Its hand-in asks again if its own question is still unanswered. */
async function releaseChecks(tx: Tx): Promise<void> {
  const isAsking = and(eq(jobs.state, 'waiting'), eq(jobs.statusKind, 'asking'), isNull(jobs.runId));
  for (const job of await selectTasks(tx.db, isAsking))
    if (isDeepStrictEqual(job.status, AWAITING_TRUST)) await moveJob(tx, job, 'checking');
}

export const trustDecision: DecisionKind = {
  async apply(tx, { subject, card: question }, answer) {
    const [projectId = '', digests = ''] = subject.split(' ');
    const isTrusted = roleOf(question, answer) === 'approve';
    await tx.db
      .insert(trust)
      .values(digests.split(',').map((digest) => ({ projectId, digest, isTrusted })))
      .onConflictDoUpdate({ target: [trust.projectId, trust.digest], set: { isTrusted } });
    await releaseChecks(tx);
    for (const run of await releaseRuns(tx, subject)) {
      const job = await getAgentJob(tx.db, run.jobId);
      const next = (spansRepositories(job) || isFromFork(job)) && (await askForTrust(tx, job));
      if (next) await tx.db.update(runs).set({ heldFor: next }).where(eq(runs.id, run.id));
      else if (job.runId === run.id) await moveJob(tx, job, 'queued');
    }
  },
};
