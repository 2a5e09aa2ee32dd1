import { useState } from 'react';
import { removeStep, type Sketch, setFields, setLink } from '../../../../automation/workflows/edit.ts';
import { MODES } from '../../../../engines/policy/types.ts';
import { TIER_CHOICES } from '../../../../engines/tiers.ts';
import { never, ofType, useLive } from '../../data/live.ts';
import { Action } from '../../parts/actions.tsx';
import { Section } from '../../parts/basics.tsx';
import { Checkbox, Choice, TextArea, useUsableEngines } from '../../parts/fields.tsx';

const KINDS = { prompt: 'Ask an agent', run: 'Run a command', ask: 'Ask me' };
const ONLY_FOR = {
  prompt: ['prompt', 'agent', 'engine', 'model', 'permission_mode', 'session', 'strategy'],
  run: ['run', 'env'],
  ask: ['ask'],
};
const ATTEMPTS = Array.from({ length: 10 }, (_, index) => `${index + 1}`);
type Kind = keyof typeof KINDS;

const toLines = (env: object) => Object.entries(env).map(([name, value]) => `${name}=${value}`);
const fromLines = (text: string) =>
  Object.fromEntries(
    text
      .split('\n')
      .filter((line) => line.trim())
      .map((line) => line.split(/=(.*)/))
      .map(([name = '', value = '']) => [name.trim(), value]),
  );
const selectAll = (box: HTMLTextAreaElement | null) => {
  box?.focus();
  box?.select();
};

interface Props {
  folder: string;
  step: Sketch;
  /** It was just added, so typing replaces its text. */
  isNew: boolean;
  others: string[];
  text: string;
  write(text: string): void;
}

/** Each change goes into the workflow's text at once, and leaves the rest of the step as it was typed. */
export function StepFields({ folder, step: { id, needs, fields }, isNew, others, text, write }: Props) {
  const kind = (Object.keys(KINDS) as Kind[]).find((one) => one in fields) ?? 'prompt';
  const body = String(fields[kind] ?? '');
  const change = (changes: Record<string, unknown>) => write(setFields(text, id, changes));
  const changeKind = (chosen: string) =>
    change({ ...Object.fromEntries(ONLY_FOR[kind].map((key) => [key, undefined])), [chosen]: body });

  // A half-typed line reads back from the YAML in another form, so it is shown as typed until something else changes that.
  const [typed, setTyped] = useState<{ lines: string; text: string }>();
  const variables = toLines(Object(fields.env));
  function changeVariables(lines: string): void {
    const next = setFields(text, id, { env: lines.trim() ? fromLines(lines) : undefined });
    setTyped({ lines, text: next });
    write(next);
  }
  return (
    <Section title={`Step ${id}`}>
      <fieldset className="row" aria-label="What it needs">
        {others.map((other) => (
          <Checkbox
            key={other}
            label={`After ${other}`}
            checked={needs.includes(other)}
            onChange={({ target }) => write(setLink(text, other, id, target.checked))}
          />
        ))}
      </fieldset>
      <TextArea
        ref={isNew ? selectAll : undefined}
        label="Its prompt, command or question"
        value={body}
        onValue={(value) => change({ [kind]: value })}
      />
      {/* A value of several lines can only be edited in the YAML. */}
      {kind === 'run' && !variables.some((line) => line.includes('\n')) && (
        <TextArea
          label="Its variables, one NAME=value to a line"
          className="code"
          rows={2}
          placeholder="PLAN={{ steps.plan.output }}"
          value={typed?.text === text ? typed.lines : variables.join('\n')}
          onValue={changeVariables}
        />
      )}
      <div className="options">
        <Choice
          label="Kind"
          options={Object.keys(KINDS)}
          show={(one) => KINDS[one as Kind]}
          value={kind}
          onValue={changeKind}
        />
        {kind === 'prompt' && <AgentChoices {...{ folder, fields, change }} />}
      </div>
      <div className="row">
        <Action question={`Remove step ${id}?`} run={() => write(removeStep(text, id))}>
          Remove the step
        </Action>
      </div>
    </Section>
  );
}

interface ChoicesProps {
  folder: string;
  fields: Sketch['fields'];
  change(changes: Record<string, unknown>): void;
}

function AgentChoices({ folder, fields, change }: ChoicesProps) {
  const agents = useLive('agents.list', { folder }, ofType(/^library/)).value?.items.map(({ name }) => name) ?? [];
  const engines = useUsableEngines();
  const ofEngine = fields.engine ? { engine: String(fields.engine) } : undefined;
  const models = useLive('engines.models', ofEngine, never).value?.map(({ model }) => model) ?? [];
  function picker(label: string, key: string, options: readonly string[], value = String(fields[key] ?? '')) {
    // What the file names is shown even if this machine lacks it.
    const all = [...new Set(value ? [...options, value] : options)];
    const choose = (chosen: string) => change({ [key]: chosen || undefined });
    return <Choice label={label} none="default" options={all} value={value} onValue={choose} />;
  }
  const { parallel = 1, isolated_worktrees: isIsolated } = Object(fields.strategy);
  const changeStrategy = (attempts: number, isolates: boolean) =>
    change({
      strategy: attempts > 1 ? { parallel: attempts, ...(isolates && { isolated_worktrees: true }) } : undefined,
    });
  return (
    <>
      {picker('Agent', 'agent', agents)}
      {picker('Engine', 'engine', engines)}
      {picker('Tier or model', 'model', [...TIER_CHOICES, ...models])}
      {picker('Mode', 'permission_mode', MODES, String(fields.permission_mode ?? '').replace('_', '-'))}
      <Choice
        label="Attempts"
        options={ATTEMPTS}
        value={String(parallel)}
        onValue={(attempts) => changeStrategy(Number(attempts), isIsolated)}
      />
      {parallel > 1 && (
        <Checkbox
          label="Each in a worktree"
          checked={Boolean(isIsolated)}
          onChange={({ target }) => changeStrategy(parallel, target.checked)}
        />
      )}
      <Checkbox
        label="Continue the conversation"
        checked={fields.session === 'continue'}
        onChange={({ target }) => change({ session: target.checked ? 'continue' : undefined })}
      />
    </>
  );
}
