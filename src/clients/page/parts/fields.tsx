import { Folder } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { TIER_CHOICES } from '../../../engines/tiers.ts';
import { never, ofType, useLive } from '../data/live.ts';
import { nameOf, useParameter } from '../data/url.ts';
import { capitalized, wordFor } from '../data/words.ts';
import { Empty } from './basics.tsx';

type FieldProps<Tag extends 'input' | 'textarea' | 'select'> = ComponentProps<Tag> & {
  label: string;
  /** Gets the text at each change. */
  onValue?(value: string): unknown;
};

export function Text({ label, onValue, ...rest }: FieldProps<'input'>) {
  return (
    <label>
      {label}
      <input autoCapitalize="off" autoComplete="off" onChange={({ target }) => onValue?.(target.value)} {...rest} />
    </label>
  );
}

type NameProps = { label: string; name?: string; pattern?: string };

/** For a name that becomes part of a file's name or of an address. */
export function NameField({ label, name = 'name', pattern = '[A-Za-z\\d][\\w\\-]*' }: NameProps) {
  return <Text label={label} name={name} required pattern={pattern} title="Letters, digits and dashes" />;
}

export function TextArea({ label, onValue, ...rest }: FieldProps<'textarea'>) {
  return (
    <label>
      {label}
      <textarea rows={4} onChange={({ target }) => onValue?.(target.value)} {...rest} />
    </label>
  );
}

export function Checkbox({ label, ...rest }: { label: string } & ComponentProps<'input'>) {
  return (
    <label className="tick">
      <input type="checkbox" {...rest} />
      {label}
    </label>
  );
}

interface ChoiceProps extends FieldProps<'select'> {
  options: readonly string[];
  /** What the empty choice is called, if there is one. */
  none?: string;
  show?(option: string): string;
}

export function Choice({ label, options, none, show = String, onValue, ...rest }: ChoiceProps) {
  return (
    <label>
      {label}
      <select onChange={({ target }) => onValue?.(target.value)} {...rest}>
        {none && <option value="">{capitalized(none)}</option>}
        {options.map((option) => (
          <option key={option} value={option}>
            {show(option)}
          </option>
        ))}
      </select>
    </label>
  );
}

/** The fields that most people leave as they are. It opens if one of them is refused. */
export function MoreOptions({ children }: { children: ReactNode }) {
  return (
    <details className="more" onInvalidCapture={({ currentTarget }) => currentTarget.setAttribute('open', '')}>
      <summary>More options</summary>
      <div className="options">{children}</div>
    </details>
  );
}

export function useUsableEngines(): string[] {
  return useLive('engines.list', {}, never).value?.flatMap(({ id, usable }) => (usable ? id : [])) ?? [];
}

interface AgentFieldsProps {
  takesAgent?: boolean;
  folder: string | undefined;
  now?: { engine?: string; tier?: string; agent?: string };
}

/** Who does a job, a thread or a routine. */
export function AgentFields({ folder, now = {}, takesAgent = true }: AgentFieldsProps) {
  const engines = useUsableEngines();
  const agents = useLive('agents.list', { folder }, ofType(/^library/)).value?.items.map(({ name }) => name) ?? [];
  const withOwn = (own: string | undefined, all: string[]) => [...new Set([own ?? [], all].flat())];
  return (
    <>
      <Choice
        label="Engine"
        name="engine"
        none="default"
        defaultValue={now.engine}
        options={withOwn(now.engine, engines)}
      />
      <Choice label="Tier" name="tier" none="default" defaultValue={now.tier} options={TIER_CHOICES} show={wordFor} />
      {takesAgent && (
        <Choice label="Agent" name="agent" none="none" defaultValue={now.agent} options={withOwn(now.agent, agents)} />
      )}
    </>
  );
}

export const useProjects = () => useLive('projects.list', {}, ofType(/^project/)).value?.map(({ path }) => path);

/** The project in the address, and a picker for it. It starts at the first project, unless it offers `all`. */
export function useProject(none?: 'all' | 'none') {
  const [chosen, choose] = useParameter('project');
  const paths = useProjects();
  const folder = chosen && chosen === none ? undefined : (chosen ?? (none === 'all' ? undefined : paths?.[0]));
  const picker = (none || paths?.length !== 0) && (
    <Choice
      label="Project"
      none={none && { all: 'All projects', none: 'No project' }[none]}
      options={paths ?? []}
      show={nameOf}
      value={folder ?? ''}
      onChange={({ target }) => choose(target.value || (none ?? ''))}
    />
  );
  return { folder, picker, paths };
}

export function NoProject() {
  return (
    <Empty icon={Folder} title="There is no project yet.">
      On your machine, run <code>muxcrew project add</code> in a repository.
    </Empty>
  );
}
