import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import type { Context } from '../../core/context.ts';
import { setAside } from '../../core/runs/queue.ts';
import { until } from '../../lib/async/until.ts';
import { Refusal } from '../../lib/refusal.ts';
import { duration } from '../../lib/text/quantities.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Bounds, Crew } from '../../work/jobs/crew.ts';
import { getAgentJob, membersOf } from '../../work/jobs/find.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { addWarning } from '../../work/jobs/write.ts';
import { addMessage, messagesOf, updateMessages } from '../members/messages.ts';
import { type Message, messages } from '../members/tables.ts';
import { answerIdOf, freeWith, hopsOf } from '../members/team-turns.ts';
import { type Actor, asReference, defineTool } from './define.ts';

const MOST_QUESTIONS = 3;
/** Some CLIs give a tool call up after a minute. */
const WAIT_MS = 50_000;
const MOST_READ = 100;

const text = z.string().trim().min(1).max(100_000);
const isOffered = (thread: AgentJob | undefined) => thread?.kind === 'member' && thread.stepId === null;

async function readTeamState(tx: Tx, { thread, callId }: Actor) {
  const own = await getAgentJob(tx.db, thread?.id ?? '');
  const job = await getAgentJob(tx.db, own.parentId ?? '');
  const all = await messagesOf(tx.db, job.id);
  const crew = job.crew as Crew & { bounds: Bounds };
  const from = own.seat ?? '';
  const envelope = { id: callId, jobId: job.id, from, runId: own.runId, hops: hopsOf(all, from) + 1 };
  return { job, crew, all, envelope, leader: crew.members[0]?.name, isRepeat: all.some(({ id }) => id === callId) };
}

/** Stores one message, within the bound for a turn. The refusal is thrown only once it is on record. */
async function sendMessage(
  { store }: Context,
  actor: Actor,
  say: (tx: Tx, around: Awaited<ReturnType<typeof readTeamState>>) => Promise<string>,
): Promise<string> {
  const result = await store.transact(async (tx) => {
    const around = await readTeamState(tx, actor);
    const { job, crew, all, envelope, isRepeat } = around;
    if (isRepeat) return 'Sent.';
    const most = crew.bounds.messagesPerTurn;
    if (all.filter(({ runId }) => runId === envelope.runId).length < most) return say(tx, around);
    addWarning(
      tx,
      job.id,
      `${envelope.from} has sent ${most} messages in one turn (max_messages), so another was refused.`,
    );
    return new Refusal('forbidden', `You may send ${most} messages in a turn. End your turn.`);
  });
  if (result instanceof Refusal) throw result;
  return result;
}

export const teamTools = {
  agent_send: defineTool({
    summary:
      'Hand work to a teammate, by name or by role. It does not wait: end your turn, and you will be woken by what comes back',
    input: z.strictObject({ to: z.string().max(200).describe("A member's name, or a role"), text }),
    isOffered,
    handle: (context, { to: typed, text }, actor) =>
      sendMessage(context, actor, async (tx, { job, crew, all, envelope, leader }) => {
        if (crew.pattern === 'organization' && envelope.from !== leader)
          throw new Refusal('forbidden', 'Only the manager assigns work. Put it in your report.');
        const others = crew.members.filter(({ name }) => name !== envelope.from);
        const is = (word: string | undefined) => word?.toLowerCase() === typed.trim().replace(/^@/, '').toLowerCase();
        const role = others.find((one) => is(one.role))?.role;
        // A role goes first where it is also a name, so that a second member with it gets work too.
        const named =
          role && others.filter((one) => one.role === role).length > 1
            ? undefined
            : others.find(({ name }) => is(name))?.name;
        if (!named && !role)
          throw new Refusal(
            'missing',
            `There is no other member or role ${typed}. There are: ${others.map(({ name }) => name).join(', ')}`,
          );

        const to = named ?? freeWith(role ?? null, crew, await membersOf(tx.db, job.id), all)[0]?.seat;
        const isHeld = !to && !job.isUnattended && crew.pattern === 'crew';
        const message = { ...envelope, kind: 'work' as const, to, role: named ? null : (role ?? null), text };
        await addMessage(tx, { ...message, state: isHeld ? 'held' : 'pending' });
        return to
          ? `Sent to ${to}.`
          : `All who are a ${role} are busy, so it ${isHeld ? 'is for the person to decide' : 'is queued'}.`;
      }),
  }),

  post_message: defineTool({
    summary: "Leave a note on the team's board. It wakes nobody",
    input: z.strictObject({ text }),
    isOffered,
    handle: (context, { text }, actor) =>
      sendMessage(context, actor, (tx, { envelope }) =>
        addMessage(tx, { ...envelope, kind: 'post', text, state: 'done' }).then(() => 'Posted.'),
      ),
  }),

  read_messages: defineTool({
    summary: `Read the last ${MOST_READ} things that the team has said and posted`,
    input: z.strictObject({ after: z.int().min(0).default(0).describe('Only those with a higher number') }),
    isOffered,
    async handle({ store }, { after }, { thread }) {
      const all = (await messagesOf(store.db, thread?.parentId ?? ''))
        .filter(({ number }) => number > after)
        .slice(-MOST_READ);
      const shown = all.map(({ number, kind, from, to, text }) => ({ number, kind, from, to, text }));
      return asReference('messages', 'of the team', shown);
    },
  }),

  ask_manager: defineTool({
    summary: `Ask the team's leader, and wait for the answer. You may do so ${MOST_QUESTIONS} times for one assignment`,
    input: z.strictObject({ question: text }),
    isOffered: (thread) => isOffered(thread) && !thread?.isPlanning,
    async handle(context, { question }, actor) {
      const { store } = context;
      const runId = actor.thread?.runId ?? '';
      const asked = await store.transact(async (tx) => {
        const message = await ask(tx, actor, question);
        // Its slot is free meanwhile, or with only one the manager could never answer.
        await setAside(tx, runId, true);
        return message;
      });
      const isAnswer = and(eq(messages.id, answerIdOf(asked)), eq(messages.isTakenBack, false));
      const read = async () => (await store.db.select().from(messages).where(isAnswer))[0];
      await until(async () => Boolean(await read()), WAIT_MS);
      return store.transact(async (tx) => {
        await setAside(tx, runId, false);
        const answer = await read();
        if (!answer)
          return `No answer after ${duration(Date.now() - asked.createdAt.getTime())}. To go on waiting, ask the very same again; that does not count.`;
        await updateMessages(tx, [answer], { state: 'done' });
        return answer.text;
      });
    },
  }),
};

async function ask(tx: Tx, actor: Actor, text: string): Promise<Pick<Message, 'id' | 'createdAt'>> {
  const { all, envelope, leader } = await readTeamState(tx, actor);
  if (envelope.from === leader) throw new Refusal('forbidden', 'You are the leader. Decide for yourself.');
  const since = Math.min(
    ...all.filter(({ to, state }) => to === envelope.from && state === 'taken').map(({ number }) => number),
  );
  const earlier = all.filter(
    ({ kind, from, number, runId }) =>
      kind === 'question' && from === envelope.from && (number > since || runId === envelope.runId),
  );
  const same = earlier.find((one) => one.text === text);
  if (same) return same;
  if (earlier.length >= MOST_QUESTIONS)
    throw new Refusal(
      'forbidden',
      `You have asked ${MOST_QUESTIONS} times for this assignment. Decide for yourself, and say what you assumed.`,
    );
  await addMessage(tx, { ...envelope, kind: 'question', to: leader, text, state: 'pending' });
  return { id: envelope.id, createdAt: new Date() };
}
