import './inbox.css';
import { ListX } from 'lucide-react';
import { useState } from 'react';
import { describePlace } from '../../shared/hosts.ts';
import type { Decision } from '../data/api.ts';
import { never, ofType, useLive } from '../data/live.ts';
import { joinFacts, wordFor } from '../data/words.ts';
import { Button, Loaded, View } from '../parts/basics.tsx';
import { DecisionCard, useSeen } from '../parts/decision/card.tsx';
import { DecisionRow, NothingWaits } from '../parts/decision/row.tsx';
import { lookOf } from '../parts/status.tsx';

const ofDecisions = ofType(/^decision/);

export function Inbox() {
  const inbox = useLive('inbox.list', {}, ofDecisions);
  const open = inbox.value?.decisions ?? [];
  const [cleared, setCleared] = useState<string[]>([]);
  const isOpen = (id: string) => open.some((one) => one.id === id);
  const shown = useSeen(open).filter(({ id }) => !cleared.includes(id));
  const closed = shown.flatMap(({ id }) => (isOpen(id) ? [] : id));
  function clear(): void {
    setCleared([...cleared, ...closed]);
    scrollTo(0, 0);
  }
  const tools = (
    <>
      {open.length > 0 && <span className="faint">{open.length} waiting</span>}
      {closed.length > 0 && (
        <Button className="quiet" onClick={clear}>
          <ListX />
          Clear {closed.length} closed
        </Button>
      )}
    </>
  );
  return (
    <View title="Inbox" className={shown.length > 1 ? 'inbox with-index' : 'inbox'} tools={tools} isPinned>
      <Loaded from={inbox}>
        {() => (
          <>
            {shown.length > 1 && <Index decisions={shown} isOpen={isOpen} />}
            <div className="stack">
              {shown.map((one) => (
                <DecisionCard key={one.id} first={one} folds={shown.length > 1} />
              ))}
              {open.length === 0 && <NothingWaits />}
            </div>
          </>
        )}
      </Loaded>
    </View>
  );
}

/** In a wide window, beside the cards. Each line leads to the top of its card. */
function Index({ decisions, isOpen }: { decisions: Decision[]; isOpen(id: string): boolean }) {
  function show(id: string): void {
    const card = document.getElementById(`decision-${id}`);
    card?.focus({ preventScroll: true });
    card?.scrollIntoView();
  }
  return (
    <nav className="index" aria-label="Cards">
      {decisions.map(({ id, kind, title, jobTitle, projectName, host }) => {
        const { tone, Icon } = lookOf(isOpen(id) ? kind : 'done');
        return (
          <Button key={id} className={isOpen(id) ? undefined : 'closed'} data-tone={tone} onClick={() => show(id)}>
            <Icon />
            <span className="one-line">{jobTitle ?? title}</span>
            <span className="faint one-line">{joinFacts(wordFor(kind), projectName, describePlace(host))}</span>
          </Button>
        );
      })}
    </nav>
  );
}

/** Where a notice leads. */
export function OneDecision({ id }: { id: string }) {
  const decision = useLive('decisions.get', { id }, never);
  const others = useLive('inbox.list', {}, ofDecisions).value?.decisions.filter((one) => one.id !== id);
  const jobId = decision.value?.jobId;
  const next = others?.find((one) => jobId && one.jobId === jobId) ?? others?.[0];
  return (
    <View title="Decision" parent={{ name: 'the inbox', href: '/inbox' }}>
      <Loaded from={decision}>{(first) => <DecisionCard first={first} />}</Loaded>
      {next && <DecisionRow decision={next} prefix="Next: " />}
    </View>
  );
}
