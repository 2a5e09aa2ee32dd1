// Puts a crew's steps, members and messages as they were at a checkpoint. Nothing is deleted that a snapshot lacks.
import { and, eq, notInArray } from 'drizzle-orm';
import type { Tx } from '../../system/db/store.ts';
import { takeTexts } from '../../work/conversations/commit-and-pull-texts.ts';
import type { CrewRewind } from '../../work/history/crews.ts';
import type { Crew } from '../../work/jobs/crew.ts';
import { membersOf, selectThreads } from '../../work/jobs/find.ts';
import { viewStatus } from '../../work/jobs/status.ts';
import { jobs } from '../../work/jobs/tables.ts';
import { type AgentJob, type Task, worktreeOf } from '../../work/jobs/types.ts';
import { moveJob, updateJob } from '../../work/jobs/write.ts';
import { messagesOf, THE_PERSON } from './messages.ts';
import { hasStopped } from './roster.ts';
import { findSnapshot, saveSnapshot } from './snapshots.ts';
import { isSettled, stepOf, stepsOf, summaryOfSteps } from './steps.ts';
import { messages, type SavedMember, type Snapshot, steps } from './tables.ts';
import { insertMissingMembers } from './team-turns.ts';
import { stillCounts } from './workflow-runner.ts';

// No CLI can cut a conversation back, so one that had begun by then is told.
const TAKEN_BACK = 'Whatever you did or were asked after that point no longer counts. Read those files again.';
export const GO_ON = 'Your last task from before it is unfinished: go on with that from there.';

/** Its members have been stopped, and their runs have ended. */
export async function rewindCrew(tx: Tx, before: Task, { from, to, news }: CrewRewind): Promise<boolean> {
  await saveSnapshot(tx, before, from);
  const found = await findSnapshot(tx.db, before.id, to);
  if (!found) return false;
  const { snapshot } = found;
  const crew = { ...(before.crew as Crew), ...snapshot.crew };
  const job = { ...before, crew };

  await tx.db.delete(steps).where(eq(steps.jobId, job.id));
  if (snapshot.steps.length > 0) await tx.db.insert(steps).values(snapshot.steps);
  await restoreMessages(tx, job.id, snapshot.messages);
  for (const member of await selectThreads(tx.db, and(eq(jobs.parentId, job.id), eq(jobs.kind, 'member')))) {
    const saved = snapshot.members.find(({ id }) => id === member.id);
    if (saved) await restoreMember(tx, job, member, saved, news);
    else if (!member.isDiscarded) await takeBack(tx, member);
  }

  const seated = await membersOf(tx.db, job.id);
  const members = crew.steps ? seated : await insertMissingMembers(tx, job, seated);
  const toDo = await (crew.steps ? stepsToDo : membersWithWork)(tx, job, members);
  const isKnown = found.firstCheckpoint <= to;
  const summary = crew.steps ? summaryOfSteps(job, members) : (members[0]?.summary ?? '');
  await updateJob(tx, job, { crew: { ...crew, toDo }, ...(isKnown && toDo.length === 0 && takeTexts(job, summary)) });
  tx.emit({ jobId: job.id }, { type: 'job.crew' });
  return isKnown;
}

async function restoreMessages({ db }: Tx, jobId: string, saved: Snapshot['messages']): Promise<void> {
  const counting = await messagesOf(db, jobId);
  // What the person has said and nobody has heard yet is still to be heard.
  const unheard = counting.filter(({ from, state }) => from === THE_PERSON && state === 'pending');
  const kept = [...saved, ...unheard].map(({ id }) => id);
  await db
    .update(messages)
    .set({ isTakenBack: true })
    .where(and(eq(messages.jobId, jobId), notInArray(messages.id, kept)));
  for (const { id, state, to } of saved) {
    const now = counting.find((one) => one.id === id);
    if (now?.state !== state || now.to !== to)
      await db.update(messages).set({ state, to, isTakenBack: false }).where(eq(messages.id, id));
  }
}

async function restoreMember(tx: Tx, job: Task, member: AgentJob, saved: SavedMember, news: string): Promise<void> {
  const { id, state, movedAt, unsaid, ...fields } = saved;
  const isTold = member.sessionId !== null && !worktreeOf(member);
  const note = [news, TAKEN_BACK, ...(state === 'done' ? [] : [GO_ON])].join(' ');
  // A later step that continued its conversation may have given it another model and mode.
  const cast = saved.stepId === member.stepId ? undefined : stepOf(job, { ...member, ...fields })?.cast[0];
  const restored = await updateJob(tx, member, {
    ...fields,
    ...(cast && { model: cast.model, tier: cast.tier, overrides: { mode: cast.mode } }),
    isDiscarded: false,
    movedAt: movedAt ? new Date(movedAt) : undefined,
    unsaid: [...unsaid.filter((text) => !text.includes(TAKEN_BACK)), ...(isTold ? [note] : [])],
  });
  // Not by `moveJob`, which allows no move back from done, and would have the agent remember its work a second time.
  await tx.db
    .update(jobs)
    .set({ state, version: member.version + 1 })
    .where(eq(jobs.id, id));
  tx.emit({ jobId: id }, { type: 'job.state', state, status: viewStatus(restored), reason: restored.reason });
}

/** Its transcript and its spend stay, and an attempt's files go under its recovery ref. */
async function takeBack(tx: Tx, member: AgentJob): Promise<void> {
  const cleanup = worktreeOf(member) && !member.cleanup ? 'due' : undefined;
  const state = member.state === 'backlog' ? 'cancelled' : member.state;
  await moveJob(tx, member, state, { isDiscarded: true, cleanup, status: { kind: 'taken-back' } });
}

async function stepsToDo({ db }: Tx, job: Task, members: AgentJob[]): Promise<string[]> {
  const rows = await stepsOf(db, job.id);
  const stopped: (string | null)[] = [];
  for (const one of members) if (hasStopped(one) && (await stillCounts(db, job, one))) stopped.push(one.stepId);
  return (job.crew?.steps ?? []).flatMap((step) =>
    isSettled(step, rows) && !stopped.includes(step.id) ? [] : step.id,
  );
}

async function membersWithWork({ db }: Tx, job: Task, members: AgentJob[]): Promise<string[]> {
  const open = (await messagesOf(db, job.id)).filter(({ state }) => state !== 'done');
  const due = members.filter((one, index) => hasStopped(one) || (index === 0 && one.state === 'backlog'));
  return [...new Set([...due.map(({ seat }) => seat ?? ''), ...open.map(({ to, role }) => to ?? role ?? '')])];
}
