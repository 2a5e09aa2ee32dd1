import { and, eq } from 'drizzle-orm';
import { diff3Merge } from 'node-diff3';
import { validate } from '../../core/api/server.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card, type Option, roleOf } from '../../core/decisions/card.ts';
import { findOpen, openDecision, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { type Decision, decisions } from '../../core/decisions/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { diffOf } from '../../lib/text/line-diff.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { getPage, revisionOf } from './find.ts';
import { pages, type Revision, type WikiPage } from './tables.ts';
import { addRevision, type Draft, makeLive, pageText, publish, removePage, tidy, updateRevision } from './write.ts';

const KIND = 'wiki';
const MOVED = 'the page has changed, and a new decision shows the proposal against that';
const OPTIONS: Option[] = [
  { id: 'publish', label: 'Publish it', key: 'y', role: 'approve' },
  { id: 'reject', label: 'Reject it', description: 'A note says why, and is kept with it', key: 'n', role: 'deny' },
];

/** A revision, and the live one that its diff is against. */
interface Subject {
  pageId: string;
  number: number;
  against: number | null;
}

const subjectOf = ({ subject }: Decision): Subject => JSON.parse(subject);

export async function proposalsFor(db: Db, pageId: string): Promise<Decision[]> {
  return (await findOpen(db, eq(decisions.kind, KIND))).filter((decision) => subjectOf(decision).pageId === pageId);
}

/** All that an agent can do to a page. Its earlier proposal for that page gives way. False if it would change nothing. */
export async function propose(tx: Tx, page: WikiPage, draft: Omit<Draft, 'by'>): Promise<boolean> {
  if (page.revision && !page.removedAt && (await revisionOf(tx.db, page)).text === tidy(draft.text)) return false;
  for (const open of await proposalsFor(tx.db, page.id)) {
    const earlier = await revisionOf(tx.db, page, subjectOf(open).number);
    if (earlier.jobId !== (draft.jobId ?? null)) continue;
    if (earlier.text === tidy(draft.text)) return true;
    await updateRevision(tx, earlier, { state: 'replaced' });
    await voidDecisions(tx, eq(decisions.id, open.id), 'its agent has made a newer proposal');
  }
  if (page.revision === null) await tx.db.update(pages).set({ removedAt: null }).where(eq(pages.id, page.id));
  await ask(tx, page, await addRevision(tx, page, { ...draft, by: 'agent' }, 'proposed'));
  return true;
}

/** Opens the decision on a proposal. It belongs to no job, so that it outlasts the agent's job. */
async function ask(tx: Tx, page: WikiPage, proposal: Revision): Promise<void> {
  const textAt = async (number: number | null) => (number === null ? '' : (await revisionOf(tx.db, page, number)).text);
  const live = await textAt(page.revision);
  const hasMoved = proposal.base !== page.revision;
  const linesOf = (text: string) => text.split('\n');
  const merged =
    hasMoved && proposal.base !== null
      ? diff3Merge(linesOf(live), linesOf(await textAt(proposal.base)), linesOf(proposal.text))
      : [];
  const carried = merged.length > 0 && merged.every(({ ok }) => ok);
  const text = carried ? tidy(merged.flatMap(({ ok = [] }) => ok).join('\n')) : proposal.text;
  const warning = hasMoved
    ? ` The page has changed since the agent read it${carried ? '; this keeps those changes.' : ', and this would undo that.'}`
    : '';
  const title = `Publish ${page.revision ? 'this change to the' : 'the new'} wiki page "${page.title}", by ${proposal.author}?${warning}`;
  const subject: Subject = { pageId: page.id, number: proposal.number, against: page.revision };
  const body = `@@\n${diffOf(live && `${live}\n`, `${text}\n`)}`;
  await openDecision(tx, {
    jobId: null,
    subject: JSON.stringify(subject),
    card: card({ kind: KIND, title, body, editable: text, options: OPTIONS }),
  });
}

async function askAgain(tx: Tx, page: WikiPage, decision: Decision): Promise<void> {
  await voidDecisions(tx, eq(decisions.id, decision.id), MOVED);
  await ask(tx, page, await revisionOf(tx.db, page, subjectOf(decision).number));
}

/** Only at a page's first move: one that is saved as it is typed would flood the inbox. Later ones show when it is approved. */
export async function warnProposals(tx: Tx, page: WikiPage): Promise<void> {
  for (const open of await proposalsFor(tx.db, page.id)) {
    const { number, against } = subjectOf(open);
    if (against !== page.revision && (await revisionOf(tx.db, page, number)).base === against)
      await askAgain(tx, page, open);
  }
}

/** For a page that is being removed, which an approval would otherwise bring back. */
export async function dropProposals(tx: Tx, page: WikiPage): Promise<void> {
  for (const open of await proposalsFor(tx.db, page.id)) {
    const proposal = await revisionOf(tx.db, page, subjectOf(open).number);
    await updateRevision(tx, proposal, { state: 'rejected', note: 'its page was removed' });
    await voidDecisions(tx, eq(decisions.id, open.id), 'its page was removed');
  }
}

export const wikiDecision: DecisionKind = {
  async verify({ store }, decision, answer) {
    if (roleOf(decision.card, answer) !== 'approve') return;
    validate(pageText, answer.edited ?? '');
    await store.transact(async (tx) => {
      const page = await getPage(tx.db, subjectOf(decision).pageId);
      const [open] = await findOpen(tx.db, and(eq(decisions.id, decision.id)));
      if (open && page.revision !== subjectOf(decision).against) await askAgain(tx, page, decision);
    });
  },

  async apply(tx, decision, answer) {
    const { pageId, number, against } = subjectOf(decision);
    const page = await getPage(tx.db, pageId);
    const proposal = await revisionOf(tx.db, page, number);
    if (roleOf(decision.card, answer) !== 'approve') {
      await updateRevision(tx, proposal, { state: 'rejected', note: answer.note });
      if (page.revision === null && (await proposalsFor(tx.db, pageId)).length === 0) await removePage(tx, page);
      return;
    }
    if (page.revision !== against) throw new Refusal('conflict', 'The page has just changed. Answer again to see how.');
    const offered = decision.card.editable ?? '';
    const text = tidy(answer.edited ?? offered);
    const isAsProposed = text === proposal.text && proposal.base === against;
    const note = [`approved by ${decision.answeredBy}`, answer.note].filter(Boolean).join(': ');
    await updateRevision(tx, proposal, { state: isAsProposed ? 'published' : 'amended', note });
    const who =
      text === offered
        ? { author: proposal.author, by: proposal.by }
        : { author: decision.answeredBy ?? '', by: 'person' as const };
    const draft = { ...who, title: page.title, text, base: against, note: `from revision ${number}` };
    await warnProposals(tx, await (isAsProposed ? makeLive(tx, proposal) : publish(tx, page, draft)));
  },
};
