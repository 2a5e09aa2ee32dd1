import { Pause, Play, Repeat } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { describeRoutine } from '../../shared/phrases.ts';
import { useLive } from '../data/live.ts';
import { nameOf, useParameter } from '../data/url.ts';
import { capitalized } from '../data/words.ts';
import { Action } from '../parts/actions.tsx';
import { Button, CreateLink, Empty, Loaded, LoadedList, Loading, Row, Section, View } from '../parts/basics.tsx';
import { useProject } from '../parts/fields.tsx';
import { addressOfRoutine, changesRoutines, Firing } from '../parts/firing.tsx';
import { NewRoutineForm, RoutineEditor } from './routine-form.tsx';

const FIRST_FIRINGS = 20;
const MOST_FIRINGS = 1000;
const PARENT = { name: 'the routines', href: '/routines' };

export function Routines() {
  return (
    <View title="Routines" tools={<CreateLink label="New routine" href="/new-routine" />}>
      <LoadedList
        from={useLive('routines.list', { all: true }, changesRoutines)}
        whenEmpty={
          <Empty icon={Repeat} title="No routines yet.">
            A routine has an agent do something on a schedule, and tells you what it found.
          </Empty>
        }
      >
        {(one) => (
          <Row
            key={addressOfRoutine(one)}
            href={addressOfRoutine(one)}
            title={one.name}
            icon={Repeat}
            badge={one.isPaused ? 'paused' : one.last?.outcome}
          >
            {nameOf(one.project)} · {describeRoutine(one)}
          </Row>
        )}
      </LoadedList>
    </View>
  );
}

export function OneRoutine({ name }: { name: string }) {
  const [given] = useParameter('project');
  const all = useLive('routines.list', given ? { folder: given } : { all: true }, changesRoutines);
  const routine = all.value
    ?.filter((one) => one.name === name)
    .sort((a, b) => Number(Boolean(a.project)) - Number(Boolean(b.project)))[0];
  const folder = given ?? routine?.project ?? undefined;
  const [, navigate] = useLocation();
  const which = { folder, name };
  const [showsAll, setShowsAll] = useState(false);
  const limit = showsAll ? MOST_FIRINGS : FIRST_FIRINGS + 1;
  const history = useLive('routines.history', routine && { ...which, limit }, changesRoutines);
  const count = history.value?.length ?? 0;
  if (!routine)
    return (
      <View title={name} parent={PARENT}>
        <Loaded from={all}>
          {() => <Empty icon={Repeat}>There is no such routine. It may have been removed.</Empty>}
        </Loaded>
      </View>
    );
  return (
    <View title={name} parent={PARENT}>
      <p className="faint">
        {nameOf(routine.project)} · {capitalized(describeRoutine(routine))}
      </p>
      <div className="row">
        <Action look="primary" run={(send) => send('routines.run', which)}>
          <Play /> Run now
        </Action>
        <Action run={(send) => send('routines.pause', { ...which, isPaused: !routine.isPaused })}>
          {routine.isPaused ? <Play /> : <Pause />}
          {routine.isPaused ? 'Resume' : 'Pause'}
        </Action>
        <Action
          look="quiet danger"
          question="Remove it and its history?"
          run={(send) => send('routines.remove', which).then(() => navigate('/routines'))}
        >
          Remove
        </Action>
      </div>
      {routine.kind !== 'workflow' && (
        <details className="card">
          <summary>Edit</summary>
          <RoutineEditor routine={routine} />
        </details>
      )}
      <Section title="History">
        <LoadedList
          from={{ ...history, value: history.value?.slice(0, showsAll ? undefined : FIRST_FIRINGS) }}
          whenEmpty="It has not fired yet."
        >
          {(firing) => <Firing key={firing.id} firing={firing} />}
        </LoadedList>
        {!showsAll && count > FIRST_FIRINGS && (
          <div className="row">
            <Button onClick={() => setShowsAll(true)}>Show earlier ones</Button>
          </div>
        )}
        {count === MOST_FIRINGS && <p className="faint">These are the latest 1,000.</p>}
      </Section>
    </View>
  );
}

export function NewRoutine() {
  const { folder, paths } = useProject('none');
  return (
    <View title="New routine" parent={PARENT}>
      {paths ? <NewRoutineForm folder={folder} /> : <Loading />}
    </View>
  );
}
