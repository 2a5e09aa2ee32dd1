// A crew's state as an undo restores it: nobody is at work, and a turn that has had no effect yet has not begun.
import type { Crew, Step } from '../../work/jobs/crew.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { isActive } from './roster.ts';
import { outputsOf } from './steps.ts';
import type { Message, SavedMember, Snapshot, StepRow } from './tables.ts';

const STOPPED = { state: 'cancelled', status: { kind: 'stopped', why: 'by an undo' } } as const;
const DONE = { state: 'done', status: null, unsaid: [] } satisfies Partial<SavedMember>;

const isUnfinished = ({ status }: Pick<SavedMember, 'status'>) => status?.kind === 'stopped';

export function toSnapshot(crew: Crew, rows: StepRow[], members: AgentJob[], said: Message[]): Snapshot {
  const snapshot: Snapshot = {
    crew: { members: crew.members, midTurn: crew.midTurn ?? [], isCutShort: crew.isCutShort ?? false },
    // A pick whose files are not in yet is asked for again, since that is what the person has undone.
    steps: rows.map((row) => (row.isAdopted ? row : { ...row, pick: null })).sort((a, b) => a.id.localeCompare(b.id)),
    // A teammate who has had no turn is made anew, with a new conversation.
    members: members.filter(({ state }) => crew.steps || state !== 'backlog').map(toSavedMember),
    messages: said.map(({ id, state, to }) => ({ id, state, to })),
  };
  const unbegun = snapshot.members.filter((one) => isUnfinished(one) && !crew.midTurn?.includes(one.id));
  if (crew.steps) for (const step of crew.steps) leaveOutUnbegunStep(snapshot, crew.steps, step, unbegun);
  else
    for (const one of unbegun)
      leaveOutUnbegunTurn(snapshot, one, members.find(({ id }) => id === one.id)?.seat ?? null, said);
  return snapshot;
}

function toSavedMember(member: AgentJob): SavedMember {
  const { id, state, status, stepId, isPlanning, summary, unsaid, movedAt } = member;
  const saved = { id, state, status, stepId, isPlanning, summary, unsaid, movedAt: movedAt.toISOString() };
  const isUnderWay = isActive(member) || state === 'backlog' || isUnfinished(member);
  return isUnderWay ? { ...saved, ...STOPPED, movedAt: null } : saved;
}

function leaveOutUnbegunStep(snapshot: Snapshot, plan: Step[], step: Step, unbegun: SavedMember[]): void {
  const row = snapshot.steps.find(({ id }) => id === step.id);
  const idle = unbegun.filter(({ stepId }) => stepId === step.id);
  // A command keeps its row, so that a message can go to the last agent before it runs again.
  if (!row || idle.length === 0 || step.run !== undefined) return;
  if (row.outputs || row.isReopened) {
    for (const one of idle) Object.assign(one, DONE);
    row.outputs ??= outputsOf(row.memberIds.flatMap((id) => snapshot.members.find((one) => one.id === id) ?? []));
  } else if (idle.length === row.memberIds.length) {
    snapshot.steps = snapshot.steps.filter((one) => one !== row);
    const earlier = plan.find(({ id }) => id === step.continues);
    if (!earlier) snapshot.members = snapshot.members.filter((one) => !idle.includes(one));
    else for (const one of idle) Object.assign(one, DONE, { stepId: earlier.id, isPlanning: !!earlier.isReadOnly });
  }
}

function leaveOutUnbegunTurn(snapshot: Snapshot, member: SavedMember, name: string | null, said: Message[]): void {
  const taken = said.filter(({ to, state }) => to === name && state === 'taken');
  const isFirstTurn = member.summary === null;
  const since = isFirstTurn ? 0 : Math.min(...taken.map(({ number }) => number));
  // Others may have acted on what it has sent.
  if (said.some(({ from, kind, number }) => from === name && number > since && kind !== 'report' && kind !== 'answer'))
    return;
  for (const one of snapshot.messages) if (taken.some(({ id }) => id === one.id)) one.state = 'pending';
  if (isFirstTurn) snapshot.members = snapshot.members.filter((one) => one !== member);
  else Object.assign(member, DONE);
}
