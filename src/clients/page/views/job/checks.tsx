import { FlaskConical } from 'lucide-react';
import { useLayoutEffect, useRef, useState } from 'react';
import { duration } from '../../../../lib/text/quantities.ts';
import { visible } from '../../../../lib/text/visible.ts';
import type { Output } from '../../data/api.ts';
import { useLive, useOutputEvents } from '../../data/live.ts';
import { joinFacts } from '../../data/words.ts';
import { Badge, Empty, Loaded } from '../../parts/basics.tsx';

type Round = Output<'jobs.checks'>[number];

/** How much of the output stays in sight above the failure. */
const LEAD_PX = 54;
const CLOCK = new Intl.DateTimeFormat(undefined, {
  day: 'numeric',
  month: 'short',
  hour: 'numeric',
  minute: '2-digit',
});

/** The rounds of set-up and check, newest first. */
export function Checks({ id, isFailing }: { id: string; isFailing: boolean }) {
  useOutputEvents(id);
  const live = useLive('jobs.checks', { id }, ({ jobId, type }) => jobId === id && /^(shell|run)\./.test(type));
  return (
    <Loaded from={live}>
      {(rounds) => {
        // A check that fails is followed by one of the base alone, which says less.
        const telling = rounds.findLast(({ state }) => !isFailing || state !== 'passed') ?? rounds.at(-1);
        if (!telling)
          return (
            <Empty icon={FlaskConical} title="No set-up or check has run.">
              The project's check runs when the agent hands its work in.
            </Empty>
          );
        return rounds.toReversed().map((one) => <OneRound key={one.id} round={one} startsOpen={one === telling} />);
      }}
    </Loaded>
  );
}

function OneRound({ round, startsOpen }: { round: Round; startsOpen: boolean }) {
  const { label, command, commit, at, seconds, state } = round;
  const [isOpened, setIsOpened] = useState<boolean>();
  const isOpen = isOpened ?? startsOpen;
  return (
    <details
      className="card round"
      open={isOpen}
      onToggle={({ currentTarget: { open } }) => open !== isOpen && setIsOpened(open)}
    >
      <summary>
        <span className="spread">
          <strong>{label}</strong>
          <Badge>{state}</Badge>
        </span>
        <span className="faint">
          <time dateTime={at}>{CLOCK.format(new Date(at))}</time> ·{' '}
          {joinFacts(commit && `commit ${commit.slice(0, 8)}`, seconds !== null && duration(seconds * 1000))}
        </span>
      </summary>
      <p className="plain">
        <code>$ {visible(command)}</code>
      </p>
      {isOpen && <Lines {...round} />}
    </details>
  );
}

/** It opens at the failure, or else at its end. */
function Lines({ lines, failureLine, state }: Round) {
  const box = useRef<HTMLPreElement>(null);
  const end = state === 'running' && lines.length;
  // biome-ignore lint/correctness/useExhaustiveDependencies: these are what moves the place to be at.
  useLayoutEffect(() => {
    const failure = box.current?.querySelector('mark');
    box.current?.scrollTo(0, failure ? failure.offsetTop - LEAD_PX : box.current.scrollHeight);
    failure?.scrollIntoView({ block: 'nearest' });
  }, [failureLine, end]);
  if (lines.length === 0) return <p className="faint">It has printed nothing.</p>;
  const text = (from: number, to?: number) => lines.slice(from, to).join('\n');
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
    <pre ref={box} className="output" tabIndex={0}>
      {text(0, failureLine ?? undefined)}
      {failureLine !== null && (
        <>
          <mark>{text(failureLine, failureLine + 1)}</mark>
          {text(failureLine + 1)}
        </>
      )}
    </pre>
  );
}
