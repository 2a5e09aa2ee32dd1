import { Users, Workflow } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { PATTERNS } from '../../../core/config/patterns.ts';
import { TIER_CHOICES } from '../../../engines/tiers.ts';
import { describeMembers } from '../../shared/phrases.ts';
import { call, type Input, type Output } from '../data/api.ts';
import { never, ofType, useLive } from '../data/live.ts';
import { to } from '../data/url.ts';
import { wordFor } from '../data/words.ts';
import { Action, type Fields, Form } from '../parts/actions.tsx';
import { Button, Empty, LoadedList, Loading, Row, Section, View } from '../parts/basics.tsx';
import { Choice, NameField, NoProject, Text, useProject, useUsableEngines } from '../parts/fields.tsx';

type Team = Output<'teams.save'>;

const MEMBER_KEYS = ['name', 'role', 'engine', 'tier'];

export function Teams() {
  const { folder, picker, paths } = useProject();
  const [, navigate] = useLocation();
  const scope = folder ? { folder } : undefined;
  const addressOf = (name: string) => to(`/workflows/${encodeURIComponent(name)}`, { project: folder });
  const [teams, workflows] = [useLive('teams.list', scope, ofType(/^config/)), useLive('workflows.list', scope, never)];
  if (!folder) return <View title="Teams">{paths ? <NoProject /> : <Loading />}</View>;
  return (
    <View title="Teams" tools={picker}>
      <LoadedList
        from={teams}
        whenEmpty={
          <Empty icon={Users} title="No teams yet.">
            A team is several agents that share one job.
          </Empty>
        }
      >
        {(team) => (
          <details key={JSON.stringify(team)} className="card">
            <summary>
              <strong>{team.name}</strong>{' '}
              <span className="faint">
                {team.pattern}: {describeMembers(team)}
              </span>
            </summary>
            <TeamForm folder={folder} team={team} />
            <Action
              look="danger"
              question={`Remove ${team.name}?`}
              run={() => call('teams.remove', { folder, name: team.name })}
            >
              Remove the team
            </Action>
          </details>
        )}
      </LoadedList>
      <details className="card">
        <summary>A new team</summary>
        <TeamForm folder={folder} />
      </details>
      <Section title="Workflows">
        <LoadedList
          from={workflows}
          whenEmpty={
            <Empty icon={Workflow} title="No workflows yet.">
              A workflow is a fixed order of steps, each an agent or a command.
            </Empty>
          }
        >
          {({ name, file, steps, schedule, description, fault }) => (
            <Row key={file} href={addressOf(name)} title={name} icon={Workflow} badge={fault ? 'failed' : undefined}>
              {fault ?? [steps.map(({ id }) => id).join(', '), schedule, description].filter(Boolean).join(' · ')}
            </Row>
          )}
        </LoadedList>
        <Form label="Draw it" submit={({ name = '' }) => navigate(addressOf(name))}>
          <NameField label="The name of a new workflow" />
        </Form>
      </Section>
    </View>
  );
}

function TeamForm({ folder, team }: { folder: string; team?: Team }) {
  const engines = useUsableEngines();
  const [rows, setRows] = useState<Team['members']>(team?.members ?? [{ name: 'lead' }, { name: 'coder' }]);
  function save({ name = team?.name ?? '', pattern, leader, ...fields }: Fields) {
    const members = rows
      .map((row, at) => ({ ...row, ...Object.fromEntries(MEMBER_KEYS.map((key) => [key, fields[`${key} ${at}`]])) }))
      .filter((member) => member.name);
    return call('teams.save', { folder, name, isNew: !team, pattern, leader, members } as Input<'teams.save'>);
  }
  return (
    <Form label={team ? 'Save' : 'Add the team'} submit={save}>
      <div className="options">
        {!team && <Text label="The team's name" name="name" required />}
        <Choice label="Pattern" name="pattern" options={PATTERNS} show={wordFor} defaultValue={team?.pattern} />
        <Text label="Leader" name="leader" placeholder="the first" defaultValue={team?.leader} />
      </div>
      {rows.map(({ name, role, engine, tier }, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: rows are only ever added.
        <div key={at} className="options">
          <Text label={`Member ${at + 1}`} name={`name ${at}`} placeholder="empty to remove" defaultValue={name} />
          <Text label="Role" name={`role ${at}`} defaultValue={role} />
          <Choice
            label="Engine"
            name={`engine ${at}`}
            none="default"
            defaultValue={engine}
            options={[...new Set([engine ?? [], engines].flat())]}
          />
          <Choice
            label="Tier"
            name={`tier ${at}`}
            none="default"
            defaultValue={tier}
            options={TIER_CHOICES}
            show={wordFor}
          />
        </div>
      ))}
      <Button onClick={() => setRows([...rows, { name: '' }])}>One more member</Button>
    </Form>
  );
}
