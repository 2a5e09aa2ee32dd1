import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { and, eq } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import { type Context, onHost } from '../../core/context.ts';
import { worktreesIn } from '../../core/projects/neighbours.ts';
import { type Survey, surveyCommit, surveyFolder, surveyForReading } from '../../core/projects/survey.ts';
import { findUnended, sendCommand, stopRuns } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { frame, type Reference } from '../../knowledge/agents/quote-outside-text.ts';
import { isImage } from '../../knowledge/attachments/files.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Environment } from '../../system/process/environment.ts';
import { moveToHost, newHostFor } from '../hosts/move.ts';
import { hostOfOwner } from '../hosts/set-host.ts';
import { getAgentJob } from '../jobs/find.ts';
import { spansRepositories } from '../jobs/parts.ts';
import { siteOf, sitesOf } from '../jobs/site.ts';
import { describeState } from '../jobs/states.ts';
import type { Status } from '../jobs/status.ts';
import { type AgentJob, asAgentJob, hasLanded, isThread, type Job, ownerOf, worktreeOf } from '../jobs/types.ts';
import { moveJob, UNCHECKED, updateCheckout, updateJob, withChange } from '../jobs/write.ts';
import { isOnlyAdopted } from '../starting/no-agent.ts';
import { type Changes, editJob, validateChanges } from '../tasks/edit.ts';
import { keepAttachments, namedIn, referToAttachment, warnOfWithheld } from '../tasks/references.ts';
import { settledSurvey } from '../tasks/trust.ts';
import { baseTip, settingsTip } from '../workspaces/base.ts';
import { giveEnvironment, nextEnvironment } from '../workspaces/environment.ts';
import { chooseEngine } from './engine-choice.ts';
import { pendingCopy } from './handover.ts';
import { listeningRun, passOn, startWork } from './start-work.ts';

interface Message {
  text: string;
  attach?: string[];
  env?: Environment;
  /** Outside text that the message speaks of. */
  quoted?: Reference[];
  /** Commits together with the message. */
  onSent?(tx: Tx): Promise<void>;
}

/** Gives the agent a message: at once if it is there, otherwise in a new run of the same conversation. */
export async function sayToJob(
  context: AgentContext,
  found: Job,
  { text: typed, attach, env, quoted = [], onSent }: Message,
): Promise<void> {
  requireResumable(found);
  const isTakeover = and(eq(runs.id, found.runId ?? ''), eq(runs.purpose, 'takeover'));
  if ((await findUnended(context.store.db, isTakeover)).length > 0)
    throw new Refusal('conflict', `Job ${found.id} is taken over. Type there: muxcrew attach ${found.id}`);
  await requireActiveMember(context, found);
  await giveEnvironment(context, found, env);
  const needsRun = found.state !== 'backlog' && !(await listeningRun(context.store.db, found));
  const survey = needsRun ? await preflight(context, found) : undefined;
  const added = await keepAttachments(context, found, attach);
  const { references, skills } = typed.includes('@')
    ? await namedIn(context, await siteOf(context, found), typed)
    : { references: [], skills: [] };
  await context.store.transact(async (tx) => {
    const before = await getAgentJob(tx.db, found.id);
    requireResumable(before);
    const job = await updateJob(tx, before, {
      fixRounds: 0,
      attachments: [...before.attachments, ...added],
      skills: [...new Set([...before.skills, ...skills.map(({ name }) => name)])],
      ...takenUp(before),
    });
    warnOfWithheld(tx, job.id, references);
    await onSent?.(tx);
    const run = await listeningRun(tx.db, job);
    // A run that is yet to start is given the job's skills and attachments anyway.
    const isLive = run !== undefined && run.state !== 'queued';
    const along = isLive
      ? [...references, ...added.map(referToAttachment)]
      : references.filter(({ kind }) => kind === 'file');
    const text = [typed, frame([...quoted, ...along])].filter(Boolean).join('\n\n');
    if (run) return sendCommand(tx, run, { type: 'say', text, images: isLive ? added.filter(isImage) : [] });
    if (job.state === 'backlog') return void (await passOn(tx, job, [text]));
    // A crew that is at work takes it from there, with no run of its own to wait for a slot.
    if (job.crew && job.runId && (job.state === 'running' || job.state === 'waiting')) {
      await passOn(tx, job, [text]);
      return tx.emit({ jobId: job.id }, { type: 'job.crew' });
    }
    await stopRuns(tx, job.id);
    const status: Status | null = job.state === 'review' ? { kind: 'sent-back' } : null;
    await startWork(tx, job, { unsaid: [...job.unsaid, text], survey: survey ?? job.survey, status });
  });
}

/** Starts a job from the backlog, takes a failed or cancelled one up where it stopped, or moves one to another engine or host. */
export async function retryJob(
  context: AgentContext,
  stored: Job,
  env: Environment | undefined,
  changes: Changes,
  onStart?: (tx: Tx) => Promise<void>,
): Promise<void> {
  requireResumable(stored);
  const isMoving = changes.engine !== undefined && changes.engine !== stored.engine;
  const host = await newHostFor(
    context,
    stored,
    changes.host,
    changes.engine ?? stored.engine,
    await nextEnvironment(context, stored, env),
  );
  if (host) {
    const { host: _, ...others } = changes;
    // Refused before it has moved.
    await validateChanges(context, stored, changes, await nextEnvironment(context, stored, env));
    const moved = await context.store.transact(async (tx) => {
      const job = await getAgentJob(tx.db, stored.id);
      requireResumable(job);
      return moveToHost(tx, job, host);
    });
    if (isStopped(moved) || isMoving) return retryJob(context, moved, env, others, onStart);
    return editJob(context, moved, others, env);
  }
  // A held job starts by itself once it has a model that is free.
  if (!isMoving && stored.status?.kind === 'held' && (changes.model || changes.tier))
    return editJob(context, stored, changes, env);
  const requireReady: (job: AgentJob) => void = isMoving ? requireResumable : requireStopped;
  requireReady(stored);
  // One that moves to another engine starts with its job's next retry.
  if (!isMoving) await requireActiveMember(context, stored);
  const change = await validateChanges(context, stored, changes, await nextEnvironment(context, stored, env));
  const found = withChange(stored, change);
  await giveEnvironment(context, found, env);
  const survey = await preflight(context, found, isMoving || !(isOnlyAdopted(found) && found.retryFrom === 'check'));
  const { settings, repo } = await siteOf(context, { ...found, survey });
  // The base may have come to depend on a neighbour while the job was in the backlog.
  const place = worktreeOf(found);
  const worktree =
    place &&
    !existsSync(place) &&
    !spansRepositories(found) &&
    !pendingCopy(found) &&
    worktreesIn(join(context.home.worktrees, found.id), [{ path: repo.path, neighbours: survey.neighbours }])[0];
  // The agent need not hear about a check that has since been replaced.
  const isExcused =
    found.fixRounds > 0 &&
    found.unsaid.length === 1 &&
    found.check?.passed === false &&
    found.check.command !== settings.check;

  await context.store.transact(async (tx) => {
    await onStart?.(tx);
    const before = await getAgentJob(tx.db, found.id);
    requireReady(before);
    if (isMoving) await stopRuns(tx, before.id);
    const job = await updateJob(tx, before, {
      ...change,
      ...(before.origin === 'routine' && before.state === 'failed' && takenUp(before)),

      ...(isExcused && before.unsaid.length === 1 && { unsaid: [], retryFrom: 'check' }),
    });
    if (worktree) await updateCheckout(tx, job, { worktree });
    if (job.kind === 'member' && !(await getAgentJob(tx.db, ownerOf(job))).runId) return;
    if (isMoving || job.retryFrom !== 'check' || (job.unsaid.length > 0 && !job.needsReview))
      return startWork(tx, job, { survey, fixRounds: 0 });
    return moveJob(tx, job, 'checking', {
      ...UNCHECKED,
      survey: isOnlyAdopted(job) ? survey : await settledSurvey(tx.db, job, survey),
      fixRounds: 0,
    });
  });
}

/** A routine's job or thread has somebody to ask once the person takes it up. */
const takenUp = (job: AgentJob) =>
  isThread(job) || job.origin === 'routine' ? { isUnattended: false, askSeconds: null } : {};

/** Refuses what is sure to fail, and reads the project's files afresh. */
async function preflight(context: AgentContext, job: AgentJob, needsAgent = true): Promise<Survey> {
  await context.config.read();
  const site = await siteOf(context, job);
  const there = onHost(context, await hostOfOwner(context.store.db, job), ownerOf(job));
  const { fault } = await chooseEngine(there, job.engine, await nextEnvironment(context, job));
  if (fault && needsAgent) throw new Refusal('unavailable', fault);
  if (isThread(job)) return surveyForReading(site.project.path);
  // Only a job that is not at work gets here, so the others' can be stored at once.
  for (const other of (await sitesOf(context, site)).slice(1)) {
    const fresh = await surveyCommit(other.repo, await baseTip(other));
    const survey = job.retryFrom === 'check' ? await settledSurvey(context.store.db, other.job, fresh) : fresh;
    await context.store.transact((tx) => updateJob(tx, other.job, { survey }));
  }
  return site.project.inPlace ? surveyFolder(site.project.path) : surveyCommit(site.repo, await settingsTip(site));
}

async function requireActiveMember({ store }: Context, job: AgentJob): Promise<void> {
  if (job.kind !== 'member') return;
  const { id, runId, crew } = await getAgentJob(store.db, ownerOf(job));
  const step = crew?.steps?.find((one) => one.id === job.stepId);
  const objection =
    (!runId && 'works only while that does') ||
    (step?.run !== undefined && 'is a command, with no agent') ||
    (step?.isIsolated && job.state === 'done' && 'has made its attempt');
  if (objection)
    throw new Refusal('conflict', `${job.id} is a member of job ${id}, and ${objection}. Use that job's id.`);
}

/** After an undo, a crew waits with nobody in charge. So does a job whose base is red. */
const isStopped = ({ state, runId, crew, check }: AgentJob) =>
  ['backlog', 'failed', 'cancelled'].includes(state) ||
  (state === 'waiting' && !runId && Boolean(crew || check?.passed === false));

function requireStopped(job: AgentJob): void {
  requireResumable(job);
  if (isStopped(job)) return;
  throw new Refusal(
    'conflict',
    `Job ${job.id} ${describeState(job.state)}, so there is nothing to start. To tell its agent more: muxcrew say ${job.id} TEXT`,
  );
}

export function takenBack({ id, parentId }: Job): Refusal {
  return new Refusal('conflict', `An undo took ${id} back. It returns with a rewind: muxcrew checkpoints ${parentId}`);
}

export function requireResumable(job: Job): asserts job is AgentJob {
  const { id, state, isDiscarded } = asAgentJob(job);
  if (isDiscarded && job.kind === 'member') throw takenBack(job);
  if (isDiscarded) throw new Refusal('conflict', `Job ${id} was discarded. To get it back: muxcrew restore ${id}`);
  if (state === 'merging')
    throw new Refusal('conflict', `Job ${id} is being merged. Wait for that, or cancel it first.`);
  if (hasLanded(job))
    throw new Refusal('conflict', `Job ${id} has landed. For more changes, start a new job: muxcrew run BRIEF`);
}
