import './check-in.css';
import { Clock } from 'lucide-react';
import { useEffect, useState } from 'react';
import { Link } from 'wouter';
import { cost, dollars } from '../../../lib/text/quantities.ts';
import { DAY_MS } from '../../../lib/time/periods.ts';
import { describePlace } from '../../shared/hosts.ts';
import { timeIn } from '../../shared/phrases.ts';
import type { Decision, Output } from '../data/api.ts';
import { describeCost } from '../data/cost.ts';
import { ofType, useLive } from '../data/live.ts';
import { nameOf } from '../data/url.ts';
import { joinFacts, reasonOf } from '../data/words.ts';
import { Ago, CreateLink, Loaded, LoadedList, NotLoaded, Row, Section, View } from '../parts/basics.tsx';
import { DecisionRow, NothingWaits } from '../parts/decision/row.tsx';
import { addressOfRoutine, changesRoutines, Firing } from '../parts/firing.tsx';

const VISIT_KEY = 'looked at';
/** Coming back sooner than this counts as the same visit. */
const SAME_VISIT_MS = 10 * 60_000;
const MOST_SHOWN = 20;

export function CheckIn() {
  const since = useLastVisit();
  const inbox = useLive('inbox.list', {}, ofType(/^decision|^job\.host/));
  const glance = useLive('crew.glance', {});
  const routines = useLive('routines.list', { all: true }, changesRoutines).value ?? [];
  const upcoming = routines
    .flatMap((routine) => (routine.nextAt ? { ...routine, at: routine.nextAt } : []))
    .sort((a, b) => a.at.localeCompare(b.at));

  if (inbox.fault && !inbox.value)
    return (
      <View title="Check-in">
        <NotLoaded fault={inbox.fault} />
      </View>
    );
  return (
    <View title="Check-in" className="roomy check-in" tools={<CreateLink label="New job" href="/new" />}>
      <div className="today">
        <Loaded from={glance}>{(value) => <Today glance={value} />}</Loaded>
      </div>
      <Section title="Needs you" count={inbox.value?.decisions.length}>
        <LoadedList from={{ ...inbox, value: inbox.value?.decisions }} whenEmpty={<NothingWaits />}>
          {(one) => <DecisionRow key={one.id} decision={one} />}
        </LoadedList>
      </Section>
      <div className="stack routines">
        {routines.some(({ last }) => last) && (
          <Section title="What routines said">
            {routines.map((routine) => (
              <Said key={addressOfRoutine(routine)} routine={routine} since={since} />
            ))}
          </Section>
        )}
        {upcoming.length > 0 && (
          <Section title="Runs next">
            {upcoming.slice(0, 5).map((routine) => (
              <Row key={addressOfRoutine(routine)} href={addressOfRoutine(routine)} title={routine.name} icon={Clock}>
                {nameOf(routine.project)} · {timeIn(Intl.DateTimeFormat().resolvedOptions().timeZone, routine.at)}
              </Row>
            ))}
            {upcoming.length > 5 && <Link href="/routines">All {upcoming.length} routines that are due</Link>}
          </Section>
        )}
      </div>
      <Moved since={since} inbox={inbox.value?.decisions} />
    </View>
  );
}

/** The jobs that have moved, apart from those that are listed as needing you. */
function Moved({ since, inbox }: { since: number; inbox: Decision[] | undefined }) {
  const board = useLive('jobs.board', { limit: MOST_SHOWN }, ofType(/^job/));
  const moved =
    inbox &&
    board.value
      ?.flatMap(({ cards }) => cards)
      .filter(({ state, movedAt }) => state !== 'backlog' && Date.parse(movedAt) > since)
      .filter(({ id }) => !inbox.some(({ jobId }) => jobId === id))
      .sort((a, b) => b.movedAt.localeCompare(a.movedAt));
  return (
    <Section title="Since you last looked">
      <LoadedList
        from={{ ...board, value: moved }}
        whenEmpty={inbox?.length ? 'No other job has moved.' : 'No job has moved.'}
      >
        {(job) => (
          <Row key={job.id} href={`/jobs/${job.id}`} title={job.title} badge={job.state}>
            {joinFacts(nameOf(job.project), describePlace(job.host), describeCost(job.spend))} ·{' '}
            <Ago moment={job.movedAt} />
            {job.reason && ` · ${reasonOf(job).slice(0, 200)}`}
          </Row>
        )}
      </LoadedList>
      {board.value?.some(({ count }) => count > MOST_SHOWN) && <Link href="/board">The board has more.</Link>}
    </Section>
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
  const skipped =
    routine.skipped?.id !== last?.id && routine.skipped && isNew(routine.skipped) ? [routine.skipped] : [];
  return [...(last ? [last] : []), ...skipped, ...earlier].map((firing) => (
    <Firing key={firing.id} firing={firing} routine={routine} />
  ));
}

function Today({ glance }: { glance: Output<'crew.glance'> }) {
  const { today, dailyCapUsd: cap, working, slots, queued, isPaused } = glance;
  const isCapped = cap !== null && (today.usd ?? 0) >= cap;
  return (
    <>
      <Link href="/spend" className="card link">
        <span className="faint">Spend</span>
        <span className="faint">
          <strong>{cost(today)}</strong> {cap !== null && `of ${dollars(cap)}`} today
        </span>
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
      <Link href="/board" className="card link">
        <span className="faint">At work</span>
        <strong>
          {working} of {slots}
        </strong>
        {(queued > 0 || isPaused) && (
          <span className="faint">
            {queued} {isPaused ? 'queued; paused' : isCapped ? 'held by the cap' : 'queued'}
          </span>
        )}
      </Link>
    </>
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
