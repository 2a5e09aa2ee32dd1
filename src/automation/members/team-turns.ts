import { and, eq } from 'drizzle-orm';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import type { Wait } from '../../core/runs/purpose.ts';
import type { Run } from '../../core/runs/tables.ts';
import type { Tx } from '../../system/db/store.ts';
import { startWork } from '../../work/conversations/start-work.ts';
import type { Crew } from '../../work/jobs/crew.ts';
import { briefOf } from '../../work/jobs/find.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { updateJob } from '../../work/jobs/write.ts';
import { addMessage, messagesOf, updateMessages } from './messages.ts';
import type { CrewProgress } from './progress.ts';
import { askAboutBusyRole } from './roles.ts';
import { hasStopped, howItStopped, insertMember, isActive } from './roster.ts';
import type { Message } from './tables.ts';

const isOpenFor =
  (name: string | null) =>
  ({ to, state }: Message) =>
    to === name && (state === 'pending' || state === 'taken');

/** How many messages have led to a member's present turn. */
export const hopsOf = (all: Message[], name: string | null) =>
  Math.max(0, ...all.filter(({ to, state }) => to === name && state === 'taken').map(({ hops }) => hops));

/** Those with a role who have nothing to do, and nothing coming. */
export function freeWith(role: string | null, crew: Crew, members: AgentJob[], all: Message[]): AgentJob[] {
  const hasRole = (one: AgentJob) => crew.members.find(({ name }) => name === one.seat)?.role === role;
  return members.filter((one) => hasRole(one) && !isActive(one) && !all.some(isOpenFor(one.seat)));
}

/** Gives their messages to the members of a team that directs itself, and tells when it is done. */
export async function advanceTeam(tx: Tx, job: AgentJob, seated: AgentJob[]): Promise<CrewProgress> {
  const crew = job.crew as Crew;
  const { pattern, bounds } = crew;
  const members = await insertMissingMembers(tx, job, seated);
  const stopped = members.find(hasStopped);
  if (stopped) return { failure: `${stopped.seat} ${howItStopped(stopped)}: ${stopped.reason}` };

  const [leader, ...others] = members as [AgentJob, ...AgentJob[]];
  const all = await messagesOf(tx.db, job.id);
  await assignToFree(tx, job, members, all);
  const pendingFor = ({ seat: name }: AgentJob) => all.filter(({ to, state }) => to === name && state === 'pending');
  const isQuiet =
    !others.some((one) => isActive(one) || pendingFor(one).length > 0) && !all.some(({ state }) => state === 'held');
  const due =
    pattern === 'organization'
      ? nextInLine(members, all)
      : others.filter((one) => !isActive(one) && pendingFor(one).length > 0);
  // Reports wait for the others, so that the leader reads them in one turn.
  const isLeaderDue = leader.state === 'backlog' || pendingFor(leader).some(({ kind }) => kind !== 'report' || isQuiet);
  if (!isActive(leader) && isLeaderDue) due.unshift(leader);

  let { turns } = crew;
  for (const one of due) {
    const batch = batchOf(pendingFor(one), pattern === 'organization' && one !== leader);
    const failure = bounds && boundPassed(bounds, batch, ++turns);
    if (failure) return { failure };
    await beginTurn(tx, job, one, batch);
    await updateJob(tx, job, { crew: { ...crew, turns } });
  }
  let waitsFor: Wait | undefined;
  for (const held of all.filter(({ state }) => state === 'held')) waitsFor = await askAboutBusyRole(tx, held);
  if (waitsFor) return { waitsFor };
  return due.length === 0 && isQuiet && !isActive(leader) ? { summary: leader.summary ?? '' } : {};
}

/** Gives all members in the order of the crew's list, which has the leader first. */
export async function insertMissingMembers(tx: Tx, job: AgentJob, seated: AgentJob[]): Promise<AgentJob[]> {
  const { pattern, members: specs } = job.crew as Crew;
  const members: AgentJob[] = [];
  for (const [index, cast] of specs.entries()) {
    const isManager = pattern === 'organization' && index === 0;
    const found = seated.find((one) => one.seat === cast.name);
    members.push(found ?? (await insertMember(tx, job, cast, { isPlanning: isManager })));
  }
  return members;
}

/** Work that was sent to a role goes to the first member of that role who is free. */
async function assignToFree(tx: Tx, job: AgentJob, members: AgentJob[], all: Message[]): Promise<void> {
  for (const queued of all.filter(({ state, to }) => (state === 'pending' || state === 'held') && to === null)) {
    const [free] = freeWith(queued.role, job.crew as Crew, members, all);
    if (!free) continue;
    await updateMessages(tx, [queued], { to: free.seat, state: 'pending' });
    const aboutIt = and(eq(decisions.jobId, job.id), eq(decisions.subject, queued.id));
    await voidDecisions(tx, aboutIt, `${free.seat} has become free, and has the work`);
  }
}

/** What a member reads in one turn. A question comes first and alone, since the turn's last message answers it. */
function batchOf(pending: Message[], isSpecialist: boolean): Message[] {
  const question = pending.find(({ kind }) => kind === 'question');
  if (question) return [question];
  return isSpecialist ? pending.slice(0, 1) : pending;
}

function boundPassed(bounds: NonNullable<Crew['bounds']>, batch: Message[], turns: number): string | undefined {
  const over = batch.find(({ hops }) => hops > bounds.hops);
  if (over)
    return `its messages have gone ${bounds.hops} hops (max_hops) without an end, last from ${over.from} to ${over.to}`;
  return turns > bounds.turns ? `its members have taken ${bounds.turns} turns (max_turns) without an end` : undefined;
}

/** Specialists share the worktree one at a time, once their manager has written all assignments. */
function nextInLine(members: AgentJob[], all: Message[]): AgentJob[] {
  if (members.some(isActive)) return [];
  const [manager, ...specialists] = members;
  const next = all.find(({ state, to }) => state === 'pending' && to !== null && to !== manager?.seat);
  return specialists.filter((one) => one.seat === next?.to);
}

async function beginTurn(tx: Tx, job: AgentJob, one: AgentJob, batch: Message[]): Promise<void> {
  if (one.state === 'backlog')
    await updateJob(tx, one, { brief: `Your team's job:\n\n${await briefOf(tx.db, job.id)}` });
  const word = ({ kind, from, text }: Message) =>
    kind === 'question'
      ? `${from} asks you this, and waits. Your last message of this turn is the answer.\n\n${text}`
      : `${kind === 'report' ? 'Report' : 'Message'} from ${from}:\n\n${text}`;
  await updateMessages(tx, batch, { state: 'taken' });
  await startWork(tx, one, { unsaid: [...one.unsaid, ...batch.map(word)] });
}

/** A turn that has handed nothing on ends in a report, so that every chain comes back to the leader. */
export async function endTurn(tx: Tx, job: AgentJob, { seat: name, summary }: AgentJob, run: Run): Promise<void> {
  const all = await messagesOf(tx.db, job.id);
  const leader = job.crew?.members[0]?.name;
  const taken = all.filter(({ to, state }) => to === name && state === 'taken');
  const reply = {
    jobId: job.id,
    from: name ?? '',
    text: summary?.trim() || 'Done.',
    state: 'pending' as const,
    hops: hopsOf(all, name) + 1,
    runId: run.id,
  };
  await updateMessages(tx, taken, { state: 'done' });
  const question = taken.find(({ kind }) => kind === 'question');
  if (question) await addMessage(tx, { ...reply, id: answerIdOf(question), kind: 'answer', to: question.from });
  else if (name !== leader && !all.some(({ runId, kind }) => runId === run.id && kind === 'work'))
    await addMessage(tx, { ...reply, kind: 'report', to: leader });
}

export const answerIdOf = ({ id }: Pick<Message, 'id'>) => `${id} answer`;
