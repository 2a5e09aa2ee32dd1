// What a contender's merge card says of its bake-off. That changes while the card is open, as when a loser is restored.
import { card } from '../../core/decisions/card.ts';
import { amendDecision, findOpen } from '../../core/decisions/lifecycle.ts';
import { type Section, sectionsOfCard } from '../../core/decisions/sections.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { standingOf } from '../board/pick.ts';
import { decisionOf } from '../jobs/find.ts';
import type { Task } from '../jobs/types.ts';

const isAboutBakeoff = ({ kind, text }: Section) =>
  kind === 'warning' && /^(In its bake-off, |This also picks .* from its bake-off)/.test(text);

/** Undefined if landing the job concerns no other contender. */
export async function bakeoffWarning(db: Db, job: Task): Promise<string | undefined> {
  const { name, rivals, winner } = await standingOf(db, job);
  if (winner)
    return `In its bake-off, ${winner.name} ${winner.how}. This one lands too only if you say so on the pick card.`;
  const others = rivals.length === 1 ? 'other' : `other ${rivals.length}`;
  return rivals.length > 0 ? `This also picks ${name} from its bake-off, and discards the ${others}.` : undefined;
}

export async function updateMergeCard(tx: Tx, job: Task): Promise<void> {
  for (const open of await findOpen(tx.db, decisionOf(job.id, 'merge'))) {
    const [before, text] = [sectionsOfCard(open.card), await bakeoffWarning(tx.db, job)];
    if (before.find(isAboutBakeoff)?.text === text) continue;
    const sections = before.filter((one) => !isAboutBakeoff(one));
    if (text) sections.splice(sections.filter((one) => 'isBlocker' in one).length, 0, { kind: 'warning', text });
    await amendDecision(tx, open, card({ ...open.card, sections }));
  }
}
