import { eq } from 'drizzle-orm';
import { validate } from '../../core/api/server.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card, type Option, roleOf } from '../../core/decisions/card.ts';
import { findOpen, openDecision, reviseDecision, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { type Decision, decisions } from '../../core/decisions/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { diffOf } from '../../lib/text/line-diff.ts';
import { UNSETTLED, withBothChanges } from '../../lib/text/two-versions.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { getPage, revisionOf } from './find.ts';
import { pages, type Revision, type WikiPage } from './tables.ts';
import { addRevision, type Draft, makeLive, pageText, publish, removePage, tidy, updateRevision } from './write.ts';

const KIND = 'wiki';
const STILL_BOTH = 'The text still has both versions, marked by <<<<<<<. Keep what should stay.';
const REJECT: Option = {
  id: 'reject',
  label: 'Reject it',
  description: 'A note says why, and is kept with it',
  key: 'n',
  role: 'deny',
};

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
  const proposal = await addRevision(tx, page, { ...draft, by: 'agent' }, 'proposed');
  // It belongs to no job, so that it outlasts the agent's job.
  await openDecision(tx, { jobId: null, ...(await contentOf(tx.db, page, proposal)) });
  return true;
}

/** What a decision shows of a proposal, against the page as it is now. */
async function contentOf(db: Db, page: WikiPage, proposal: Revision): Promise<Pick<Decision, 'subject' | 'card'>> {
  const textAt = async (number: number | null) => (number === null ? '' : (await revisionOf(db, page, number)).text);
  const live = await textAt(page.revision);
  const hasMoved = proposal.base !== page.revision;
  const joined =
    hasMoved && proposal.base !== null ? withBothChanges(live, await textAt(proposal.base), proposal.text) : undefined;
  const carried = joined !== undefined;
  const text = tidy(joined ?? proposal.text);
  const warning = hasMoved
    ? ` The page has changed since the agent read it${carried ? '; this keeps those changes.' : ', and this would undo that.'}`
    : '';
  const title = `Publish ${page.revision ? 'this change to the' : 'the new'} wiki page "${page.title}", by ${proposal.author}?${warning}`;
  const subject: Subject = { pageId: page.id, number: proposal.number, against: page.revision };
  const body = `@@\n${diffOf(live && `${live}\n`, `${text}\n`)}`;
  // A button in a chat is known by its label, so one from before the page changed no longer works.
  const label = hasMoved ? `Publish it over revision ${page.revision}` : 'Publish it';
  const options: Option[] = [{ id: 'publish', label, key: 'y', role: 'approve' }, REJECT];
  return { subject: JSON.stringify(subject), card: card({ kind: KIND, title, body, editable: text, options }) };
}

/** Shows each open proposal against the page's live revision. */
export async function reviseProposals(tx: Tx, page: WikiPage): Promise<void> {
  for (const open of await proposalsFor(tx.db, page.id)) {
    const { number, against } = subjectOf(open);
    if (against !== page.revision)
      await reviseDecision(tx, open, await contentOf(tx.db, page, await revisionOf(tx.db, page, number)));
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
    if (UNSETTLED.test(answer.edited ?? '')) throw new Refusal('invalid', STILL_BOTH, { edited: STILL_BOTH });
    // A stored decision may be behind its page.
    await store.transact(async (tx) => reviseProposals(tx, await getPage(tx.db, subjectOf(decision).pageId)));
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
    await reviseProposals(tx, await (isAsProposed ? makeLive(tx, proposal) : publish(tx, page, draft)));
  },
};
