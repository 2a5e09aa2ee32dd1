import { Users, Workflow } from 'lucide-react';
import { useLocation } from 'wouter';
import { describeMembers } from '../../shared/phrases.ts';
import { ofType, useLive } from '../data/live.ts';
import { to } from '../data/url.ts';
import { useChoices } from '../form/worker-fields.tsx';
import { Action } from '../parts/actions.tsx';
import { Empty, LoadedList, Loading, Row, Section, View } from '../parts/basics.tsx';
import { NoProject, useProject } from '../parts/fields.tsx';
import { NewNameForm } from './library/new-name.tsx';
import { TeamForm } from './team-form.tsx';

export function Teams() {
  const { folder, picker, paths } = useProject();
  const [, _navigate] = useLocation();
  const scope = folder ? { folder } : undefined;
  const addressOf = (name: string) => to(`/workflows/${encodeURIComponent(name)}`, { project: folder });
  const [teams, workflows] = [
    useLive('teams.list', scope, ofType(/^config/)),
    useLive('workflows.list', scope, ofType(/^library|^workflow/)),
  ];
  const choices = useChoices(folder);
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
          <details key={team.name} className="card">
            <summary>
              <strong>{team.name}</strong>{' '}
              <span className="faint">
                {team.pattern}: {describeMembers(team)}
              </span>
            </summary>
            <TeamForm folder={folder} team={team} choices={choices} />
            <Action
              look="danger"
              question={`Remove ${team.name}?`}
              run={(send) => send('teams.remove', { folder, name: team.name })}
            >
              Remove the team
            </Action>
          </details>
        )}
      </LoadedList>
      <details className="card">
        <summary>A new team</summary>
        <TeamForm folder={folder} choices={choices} />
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
        <NewNameForm noun="workflow" folder={folder} />
      </Section>
    </View>
  );
}
