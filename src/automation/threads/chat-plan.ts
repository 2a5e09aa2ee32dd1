// A message voids the plan that waits, and the end of the turn asks about the plan again. Nothing in a reply can tell
// for sure that it left the plan as it was, so what was said since stays on the card until a whole plan replaces it.

import { and, desc, eq, gt, like, max } from 'drizzle-orm';
import { findOpen } from '../../core/decisions/lifecycle.ts';
import { type Decision, decisions } from '../../core/decisions/tables.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { events } from '../../system/db/tables.ts';
import { askAboutPlan } from '../../work/conversations/plan.ts';
import { planDecisionOf, TOLD_MORE } from '../../work/conversations/plan-versions.ts';
import type { AgentJob } from '../../work/jobs/types.ts';

const PLAN_FIRST =
  'This chat is in plan mode: you cannot create, start, move or cancel jobs. End your turn with the whole plan of what you would do, for the person to approve or edit.';
const PLAN_WAITS =
  'This chat is in plan mode, and your plan waits for the person. Just answer them. Only if the plan should change, end your turn with all of it, under the heading "# Plan".';
const SAID_SINCE = '## Said since\n\nWhere this differs from the plan above, the later words count.';
/** Models put words before the heading, and change it or make it bold. */
const PLAN_HEADING =
  /^(#{1,6} +|\*\*)((the|my|new|revised|updated|final|implementation) ){0,3}plan(\W{0,5}$|: | \(| v?\d)/im;
const CODE_BLOCK = /^ *(`{3,}|~{3,})[\s\S]*?(^ *\1|$(?![\s\S]))/gm;

interface Message {
  role: 'user' | 'assistant';
  text: string;
  parentId?: string;
}

/** What a turn in plan mode is asked to end with. */
export async function planRequestFor(db: Db, chatId: string): Promise<string> {
  return (await planUnderDiscussion(db, chatId)) ? PLAN_WAITS : PLAN_FIRST;
}

/** Opens the card for the plan as it stands at the end of a turn. */
export async function askAboutLatestPlan(tx: Tx, chat: AgentJob): Promise<void> {
  const reply = chat.summary ?? '';
  if (isWholePlan(reply)) return askAboutPlan(tx, chat, reply);
  // The answers to its questions will start another turn.
  if ((await findOpen(tx.db, eq(decisions.jobId, chat.id))).length > 0) return;
  const earlier = await planUnderDiscussion(tx.db, chat.id);
  const plan = earlier ? withTalk(earlier.card.body, await saidSince(tx.db, earlier)) : reply;
  if (plan.trim()) await askAboutPlan(tx, chat, plan);
}

/** Keeps a plan whose card a message has voided from coming back. */
export async function dropPlanUnderDiscussion(tx: Tx, chatId: string, voidReason: string): Promise<void> {
  const plan = await planUnderDiscussion(tx.db, chatId);
  if (plan) await tx.db.update(decisions).set({ voidReason }).where(eq(decisions.id, plan.id));
}

const isWholePlan = (reply: string) => PLAN_HEADING.test(reply.replace(CODE_BLOCK, ''));

async function planUnderDiscussion(db: Db, chatId: string): Promise<Decision | undefined> {
  const [last] = await db
    .select()
    .from(decisions)
    .where(planDecisionOf(chatId))
    .orderBy(desc(decisions.createdAt))
    .limit(1);
  return last?.voidReason === TOLD_MORE ? last : undefined;
}

/** Over any number of runs: a turn may have failed, ended on questions, or been given a second message. */
async function saidSince(db: Db, { id, jobId }: Decision): Promise<Message[]> {
  const ofChat = eq(events.jobId, jobId ?? '');
  const opened = db
    .select({ seq: max(events.seq) })
    .from(events)
    .where(and(ofChat, eq(events.type, 'decision.opened'), like(events.json, `%"${id}"%`)));
  const rows = await db
    .select({ json: events.json })
    .from(events)
    .where(and(ofChat, eq(events.type, 'message'), gt(events.seq, opened)))
    .orderBy(events.seq);
  return rows.map(({ json }): Message => JSON.parse(json)).filter(({ parentId }) => !parentId);
}

function withTalk(earlier: string, said: Message[]): string {
  const at = said.findLastIndex(({ role, text }) => role === 'assistant' && isWholePlan(text));
  const plan = said[at]?.text ?? earlier;
  const talk = said
    .slice(at + 1)
    .map(
      ({ role, text }) => `**${role === 'user' ? 'Person' : 'Assistant'}:**\n\n${text.replace(PLAN_WAITS, '').trim()}`,
    );
  return [plan, ...(talk.length > 0 && !plan.includes(SAID_SINCE) ? [SAID_SINCE] : []), ...talk].join('\n\n');
}
