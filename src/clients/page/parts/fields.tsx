import { Folder } from 'lucide-react';
import type { ComponentProps } from 'react';
import { never, ofType, useLive } from '../data/live.ts';
import { nameOf, useParameter } from '../data/url.ts';
import { capitalized } from '../data/words.ts';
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

export function useUsableEngines(): string[] {
  return useLive('engines.list', {}, never).value?.flatMap(({ id, usable }) => (usable ? id : [])) ?? [];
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
