import { useEffect, useState } from 'react';
import { Link } from 'wouter';
import { gistOf } from '../../../core/decisions/card.ts';
import { DAY_MS } from '../../../lib/time/periods.ts';
import { describeGlance, timeIn } from '../../shared/phrases.ts';
import type { Output } from '../data/api.ts';
import { describeCost } from '../data/cost.ts';
import { ofType, useLive } from '../data/live.ts';
import { nameOf } from '../data/url.ts';
import { Ago, ButtonLink, Empty, Fault, Loaded, Row, Section, View } from '../parts/basics.tsx';
import { addressOfRoutine, changesRoutines, Firing } from '../parts/firing.tsx';

const VISIT_KEY = 'looked at';
/** Coming back sooner than this counts as the same visit. */
const SAME_VISIT_MS = 10 * 60_000;
const MOST_SHOWN = 20;

export function CheckIn() {
  const since = useLastVisit();
  const inbox = useLive('inbox.list', {}, ofType(/^decision/));
  const board = useLive('jobs.board', { limit: MOST_SHOWN }, ofType(/^job/));
  const failures = useLive('jobs.board', { states: ['failed'], limit: MOST_SHOWN }, ofType(/^job/));
  const lately = Math.min(since, Date.now() - DAY_MS);
  const failed = failures.value?.flatMap(({ cards }) => cards).filter(({ movedAt }) => Date.parse(movedAt) > lately);
  const routines = useLive('routines.list', { all: true }, changesRoutines).value ?? [];
  const upcoming = routines
    .flatMap((routine) => (routine.nextAt ? { ...routine, at: routine.nextAt } : []))
    .sort((a, b) => a.at.localeCompare(b.at));

  return (
    <View title="Check-in" tools={<ButtonLink label="New job" href="/new" isPrimary />}>
      <Loaded from={useLive('crew.glance', {})}>{(glance) => <Today glance={glance} />}</Loaded>
      <Section title="Needs you">
        <Loaded from={inbox}>
          {({ decisions }) =>
            decisions.length === 0 && failed?.length === 0 ? (
              <Empty>Nothing waits for you.</Empty>
            ) : (
              decisions.map((one) => (
                <Row key={one.id} href={`/inbox/${one.id}`} title={one.jobTitle ?? one.title} badge={one.kind}>
                  {gistOf(one).slice(0, 300)}
                </Row>
              ))
            )
          }
        </Loaded>
        <Fault>{failures.fault}</Fault>
        {inbox.value &&
          failed?.map(({ id, title, state, movedAt, reason }) => (
            <Row key={id} href={`/jobs/${id}`} title={title} badge={state}>
              <Ago moment={movedAt} />
              {reason && ` · ${reason.slice(0, 200)}`}
            </Row>
          ))}
      </Section>
      {routines.some(({ last }) => last) && (
        <Section title="What routines said">
          {routines.map((routine) => (
            <Said key={addressOfRoutine(routine)} routine={routine} since={since} />
          ))}
        </Section>
      )}
      <Section title="Since you last looked">
        <Loaded from={board}>
          {(lanes) => {
            const moved = lanes
              .flatMap(({ cards }) => cards)
              .filter(({ state, movedAt }) => !['backlog', 'failed'].includes(state) && Date.parse(movedAt) > since);
            if (moved.length === 0)
              return <Empty>{failed?.length ? 'No other job has moved.' : 'No job has moved.'}</Empty>;
            return moved
              .sort((a, b) => b.movedAt.localeCompare(a.movedAt))
              .map(({ id, title, state, project, spend, movedAt, reason }) => (
                <Row key={id} href={`/jobs/${id}`} title={title} badge={state}>
                  {nameOf(project)} · {describeCost(spend)} · <Ago moment={movedAt} />
                  {reason && ` · ${reason.slice(0, 200)}`}
                </Row>
              ));
          }}
        </Loaded>
        {board.value?.some(({ count }) => count > MOST_SHOWN) && <Link href="/board">The board has more.</Link>}
      </Section>
      {upcoming.length > 0 && (
        <Section title="Runs next">
          {upcoming.slice(0, 5).map((routine) => (
            <Row
              key={addressOfRoutine(routine)}
              href={addressOfRoutine(routine)}
              title={routine.name}
              badge={routine.kind}
            >
              {timeIn(Intl.DateTimeFormat().resolvedOptions().timeZone, routine.at)} · {nameOf(routine.project)}
            </Row>
          ))}
        </Section>
      )}
    </View>
  );
}

/** Its last firing, and whatever else it has had to say since the last look. */
function Said({ routine, since }: { routine: Output<'routines.add'>; since: number }) {
  const { name, project, last } = routine;
  const isNew = ({ dueAt }: { dueAt: string }) => Date.parse(dueAt) > since;
  const history = useLive(
    'routines.history',
    last && isNew(last) ? { name, folder: project ?? undefined, limit: 100 } : undefined,
    changesRoutines,
  );
  const earlier = history.value?.filter((one) => one.id !== last?.id && isNew(one) && one.report) ?? [];
  return [...(last ? [last] : []), ...earlier].map((firing) => (
    <Firing key={firing.id} firing={firing} name={name} href={addressOfRoutine(routine)} />
  ));
}

function Today({ glance }: { glance: Output<'crew.glance'> }) {
  const { spend, queue } = describeGlance(glance);
  const { today, dailyCapUsd: cap } = glance;
  return (
    <Link href="/spend" className="card link">
      <strong>{spend}</strong>
      <span className="faint">{queue}</span>
      {cap !== null && (
        <meter
          aria-label="Share of the daily cap"
          value={today.usd ?? 0}
          max={cap}
          low={0.8 * cap}
          high={0.99 * cap}
          optimum={0}
        />
      )}
    </Link>
  );
}

/** When this device last had the check-in in sight, before the present look. */
function useLastVisit(): number {
  const [since, setSince] = useState(beginVisit);
  useEffect(() => {
    const onChange = () => (document.hidden ? noteVisit() : setSince(beginVisit()));
    document.addEventListener('visibilitychange', onChange);
    return () => {
      document.removeEventListener('visibilitychange', onChange);
      noteVisit();
    };
  }, []);
  return since;
}

function readVisit(): { since: number; until: number } {
  return JSON.parse(localStorage.getItem(VISIT_KEY) ?? 'null') ?? { since: 0, until: Date.now() - DAY_MS };
}

function beginVisit(): number {
  const last = readVisit();
  const since = Date.now() - last.until < SAME_VISIT_MS ? last.since : last.until;
  localStorage.setItem(VISIT_KEY, JSON.stringify({ since, until: Date.now() }));
  return since;
}

function noteVisit(): void {
  localStorage.setItem(VISIT_KEY, JSON.stringify({ ...readVisit(), until: Date.now() }));
}
