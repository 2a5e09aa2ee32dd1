import { ofType, useLive } from '../data/live.ts';
import { ButtonLink, Empty, Loaded, Row, View } from '../parts/basics.tsx';
import { DecisionCard, useSeen } from '../parts/decision.tsx';

const ofDecisions = ofType(/^decision/);

export function Inbox() {
  const inbox = useLive('inbox.list', {}, ofDecisions);
  const seen = useSeen(inbox.value?.decisions);
  return (
    <View title="Inbox">
      <Loaded from={inbox}>
        {() =>
          seen.length > 0 ? (
            seen.map((one) => <DecisionCard key={one.id} first={one} about={one.jobTitle} />)
          ) : (
            <Empty>Nothing waits for you.</Empty>
          )
        }
      </Loaded>
    </View>
  );
}

/** Where a notice leads. */
export function OneDecision({ id }: { id: string }) {
  const decision = useLive('decisions.get', { id }, () => false);
  const jobId = decision.value?.jobId;
  const job = useLive('jobs.get', jobId ? { id: jobId } : undefined, () => false).value;
  const next = useLive('inbox.list', {}, ofDecisions).value?.decisions.find((one) => one.id !== id);
  return (
    <View title="Decision" tools={<ButtonLink label="Inbox" href="/inbox" />}>
      <Loaded from={decision}>{(first) => <DecisionCard first={first} about={job?.title} />}</Loaded>
      {next && <Row href={`/inbox/${next.id}`} title={`Next: ${next.jobTitle ?? next.title}`} badge={next.kind} />}
    </View>
  );
}
