import { eq } from 'drizzle-orm';
import { MOST_MEMBERS } from '../../core/config/teams.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card, type Option } from '../../core/decisions/card.ts';
import type { Wait } from '../../core/runs/purpose.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Crew, MemberSpec } from '../../work/jobs/crew.ts';
import { getAgentJob } from '../../work/jobs/find.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { noteOnJob, updateJob } from '../../work/jobs/write.ts';
import { addNotice, updateMessages } from './messages.ts';
import { askOnce } from './questions.ts';
import { type Message, messages } from './tables.ts';

/** Adds a member to the crew's list, and gives its name. Its row is made when the crew next advances. */
export async function addMember(tx: Tx, job: AgentJob, cast: MemberSpec): Promise<string> {
  const crew = job.crew as Crew;
  if (crew.members.length >= MOST_MEMBERS)
    throw new Refusal('conflict', `A team is limited to ${MOST_MEMBERS} members.`);
  const stem = /^[\w-]{1,60}$/.test(cast.role ?? '') && !cast.agent ? cast.role : cast.name;
  let { name } = cast;
  for (let number = 2; crew.members.some((one) => one.name === name); number++) name = `${stem}-${number}`;
  await updateJob(tx, job, { crew: { ...crew, members: [...crew.members, { ...cast, name }] } });
  noteOnJob(tx, job.id, `${name} has joined the team.`);
  tx.emit({ jobId: job.id }, { type: 'job.crew' });
  return name;
}

export function askAboutBusyRole(
  tx: Tx,
  { id, jobId, from, role, text }: Pick<Message, 'id' | 'jobId' | 'from' | 'role' | 'text'>,
): Promise<Wait> {
  const options: Option[] = [
    { id: 'queue', label: 'Queue it for the first who is free', key: 'y', role: 'approve' },
    { id: 'add', label: `Add another ${role}`, key: 'a', isHarmless: true },
    { id: 'return', label: 'Return it undelivered', key: 'n', role: 'deny' },
  ];
  const title = `${from} has work for a ${role}, and all of them are busy.`;
  return askOnce(
    tx,
    jobId,
    id,
    card({ kind: 'busy', title, sections: [{ kind: 'summary', heading: `${from} writes`, text }], options }),
  );
}

export const busyDecision: DecisionKind = {
  async apply(tx, { jobId, subject }, { options: [choice], note }) {
    const job = await getAgentJob(tx.db, jobId ?? '');
    const [message] = await tx.db.select().from(messages).where(eq(messages.id, subject));
    const like = job.crew?.members.find(({ role }) => role === message?.role);
    if (!message || !like) return;
    if (choice !== 'return')
      return updateMessages(tx, [message], {
        state: 'pending',
        to: choice === 'add' ? await addMember(tx, job, like) : null,
      });
    await updateMessages(tx, [message], { state: 'done' });
    const remark = note?.trim() ? `\n\nThe person says: ${note}` : '';
    const text = `All who are a ${message.role} were busy, so this was not delivered:\n\n${message.text}${remark}`;
    await addNotice(tx, { jobId: job.id, to: message.from, text, hops: message.hops + 1 });
  },
};
