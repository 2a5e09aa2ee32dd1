import { TIER_CHOICES } from '../../../engines/tiers.ts';
import { placesAmong } from '../../shared/hosts.ts';
import { useHostNames } from '../data/hosts.ts';
import { ofType, useLive } from '../data/live.ts';
import { nameOf } from '../data/url.ts';
import { wordFor } from '../data/words.ts';
import { useProjects, useUsableEngines } from '../parts/fields.tsx';
import { ChoiceField } from './fields.tsx';

/** The project that a new thing goes to, as the value `folder`. It is part of the draft. */
export function ProjectField({ mayBeNone }: { mayBeNone?: boolean }) {
  const options = useProjects() ?? [];
  const none = mayBeNone ? 'no project' : undefined;
  return <ChoiceField label="Project" name="folder" none={none} options={options} show={nameOf} />;
}

export function EngineField({ name = 'engine', ...rest }: { name?: string; none?: string }) {
  const engines = useUsableEngines();
  return <ChoiceField label="Engine" name={name} none="default" options={engines} {...rest} />;
}

export function TierField({ name = 'tier' }: { name?: string }) {
  return <ChoiceField label="Tier" name={name} none="default" options={TIER_CHOICES} show={wordFor} />;
}

/** The value `host`, empty for the default. It is not shown while there is nothing to choose. */
export function HostField({ value }: { value: string }) {
  const options = placesAmong(useHostNames());
  return options.length > 0 || value ? <ChoiceField label="Host" name="host" none="default" options={options} /> : null;
}

/** Who does a job, a thread or a routine: the values `engine`, `tier` and `agent`, each empty for the default. */
export function AgentFields({ folder }: { folder: string | undefined }) {
  const agents = useLive('agents.list', { folder: folder || undefined }, ofType(/^library/)).value?.items ?? [];
  return (
    <>
      <EngineField />
      <TierField />
      <ChoiceField label="Agent" name="agent" none="none" options={agents.map(({ name }) => name)} />
    </>
  );
}
