import { CheckCheck } from 'lucide-react';
import { gistOf } from '../../../../core/decisions/card.ts';
import { describePlace } from '../../../shared/hosts.ts';
import type { Decision } from '../../data/api.ts';
import { joinFacts } from '../../data/words.ts';
import { Ago, Empty, Row } from '../basics.tsx';

/** A decision in a list. It leads to its card. */
export function DecisionRow({ decision, prefix = '' }: { decision: Decision; prefix?: string }) {
  const { id, kind, title, jobTitle, projectName, holdsUp, createdAt } = decision;
  const words = kind === 'reply' ? decision.sections[0]?.text.slice(0, 400).replace(/\*\*|`|^#+ /gm, '') : undefined;
  const where = joinFacts(projectName, describePlace(decision.host), holdsUp);
  const facts = (
    <>
      {where && `${where} · `}
      <Ago moment={createdAt} />
    </>
  );
  return (
    <Row href={`/inbox/${id}`} title={prefix + (jobTitle ?? title)} badge={kind} facts={facts}>
      {jobTitle && (words ?? gistOf(decision)).slice(0, 300)}
    </Row>
  );
}

export function NothingWaits() {
  return (
    <Empty icon={CheckCheck} title="Nothing waits for you.">
      Questions, finished work and failures come here.
    </Empty>
  );
}
