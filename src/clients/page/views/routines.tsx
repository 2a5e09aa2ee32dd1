import { Pause, Play, Repeat } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { ROUTINE_KINDS } from '../../../automation/routines/kinds.ts';
import { describeRoutine } from '../../shared/phrases.ts';
import { call, type Input, type Output } from '../data/api.ts';
import { useLive } from '../data/live.ts';
import { nameOf, useParameter } from '../data/url.ts';
import { capitalized, wordFor } from '../data/words.ts';
import { Action, type Fields, Form } from '../parts/actions.tsx';
import { CreateLink, Empty, LoadedList, Row, Section, View } from '../parts/basics.tsx';
import { AgentFields, Checkbox, Choice, Text, TextArea, useProject } from '../parts/fields.tsx';
import { addressOfRoutine, changesRoutines, Firing } from '../parts/firing.tsx';

type Routine = Output<'routines.add'>;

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
  const routine = useLive('routines.list', given ? { folder: given } : { all: true }, changesRoutines)
    .value?.filter((one) => one.name === name)
    .sort((a, b) => Number(Boolean(a.project)) - Number(Boolean(b.project)))[0];
  const folder = given ?? routine?.project ?? undefined;
  const [, navigate] = useLocation();
  const which = { folder, name };
  const history = useLive('routines.history', which, changesRoutines);
  return (
    <View title={name} parent={PARENT}>
      {routine && (
        <>
          <p className="faint">
            {nameOf(routine.project)} · {capitalized(describeRoutine(routine))}
          </p>
          <div className="row">
            <Action look="primary" run={() => call('routines.run', which)}>
              <Play /> Run now
            </Action>
            <Action run={() => call('routines.pause', { ...which, isPaused: !routine.isPaused })}>
              {routine.isPaused ? <Play /> : <Pause />}
              {routine.isPaused ? 'Resume' : 'Pause'}
            </Action>
            <Action
              look="quiet danger"
              question="Remove it and its history?"
              run={() => call('routines.remove', which).then(() => navigate('/routines'))}
            >
              Remove
            </Action>
          </div>
          <details className="card" hidden={routine.kind === 'workflow'}>
            <summary>Edit</summary>
            <Form label="Save" submit={(fields) => call('routines.edit', { ...which, ...toSettings(fields) })}>
              <Settings kind={routine.kind} folder={folder} now={routine} />
            </Form>
          </details>
        </>
      )}
      <Section title="History">
        <LoadedList from={history} whenEmpty="It has not fired yet.">
          {(firing) => <Firing key={firing.id} firing={firing} />}
        </LoadedList>
      </Section>
    </View>
  );
}

export function NewRoutine() {
  const { folder, picker } = useProject('none');
  const [kind, setKind] = useState<(typeof ROUTINE_KINDS)[number]>('chat');
  const [, navigate] = useLocation();
  const add = async ({ name = '', ...fields }: Fields) =>
    navigate(addressOfRoutine(await call('routines.add', { folder, name, kind, ...toSettings(fields) })));
  return (
    <View title="New routine" parent={PARENT}>
      <Form label="Add it" submit={add} keeps>
        <div className="options">
          <Text label="Name" name="name" required />
          {picker}
          <Choice
            label="Kind"
            options={ROUTINE_KINDS}
            show={wordFor}
            value={kind}
            onChange={({ target }) => setKind(target.value as typeof kind)}
          />
        </div>
        <Settings kind={kind} folder={folder} now={{ zone: Intl.DateTimeFormat().resolvedOptions().timeZone }} />
      </Form>
    </View>
  );
}

function Settings({ kind, folder, now }: { kind: Routine['kind']; folder: string | undefined; now: Partial<Routine> }) {
  return (
    <>
      <TextArea label="Prompt" name="prompt" defaultValue={now.prompt} />
      <div className="options">
        <Text label="Cron line" name="cron" required placeholder="0 9 * * 1-5" defaultValue={now.cron} />
        <Text label="Time zone" name="zone" defaultValue={now.zone} />
        {kind === 'watch' && <Text label="Page" name="url" type="url" defaultValue={now.url ?? ''} />}
        {kind === 'manager' && (
          <Text
            label="Starts in a pass"
            name="maxStarts"
            type="number"
            min={0}
            max={10}
            defaultValue={now.maxStarts ?? ''}
          />
        )}
        <Text
          label="Minutes that a request may wait"
          name="askMinutes"
          type="number"
          min={0}
          step="any"
          defaultValue={now.askMinutes ?? 0}
        />
        <AgentFields folder={folder} now={now} />
        <Checkbox label="Catch up after sleep" name="catchUp" defaultChecked={now.catchUp} />
      </div>
    </>
  );
}

function toSettings({
  catchUp,
  askMinutes,
  maxStarts,
  agent,
  engine,
  tier,
  ...texts
}: Fields): Omit<Input<'routines.edit'>, 'name'> {
  return {
    ...texts,
    agent: agent ?? null,
    engine: engine ?? null,
    tier: (tier as Input<'routines.edit'>['tier']) ?? null,
    catchUp: Boolean(catchUp),
    askMinutes: Number(askMinutes ?? 0),
    maxStarts: maxStarts === undefined ? undefined : Number(maxStarts),
  };
}
