import { removeStep, type Sketch, setFields, setLink } from '../../../../automation/workflows/edit.ts';
import { MODES } from '../../../../engines/policy/types.ts';
import { Action, type Fields, fieldsOf } from '../../parts/actions.tsx';
import { Section } from '../../parts/basics.tsx';
import { Checkbox, Choice, Text, TextArea } from '../../parts/fields.tsx';

const KINDS = ['prompt', 'run', 'ask'];
const WORDS = ['agent', 'engine', 'model'];

const toLines = (env: object) => Object.entries(env).map(([name, value]) => `${name}=${value}`);
const fromLines = (text: string) =>
  Object.fromEntries(
    text
      .split('\n')
      .filter((line) => line.trim())
      .map((line) => line.split(/=(.*)/))
      .map(([name = '', value = '']) => [name.trim(), value]),
  );

interface Props {
  step: Sketch;
  others: string[];
  text: string;
  write(text: string): void;
}

/** Only what was changed is written, so that the rest of a step stays as it was typed. */
export function StepForm({ step: { id, needs, fields }, others, text, write }: Props) {
  const kind = KINDS.find((one) => one in fields) ?? 'prompt';
  const { parallel, isolated_worktrees: isIsolated } = Object(fields.strategy);
  const shown = (key: string) => String(fields[key] ?? '');
  const variables = toLines(Object(fields.env));
  // A value of several lines can only be edited in the YAML.
  const showsEnv = kind === 'run' && !variables.some((line) => line.includes('\n'));
  function apply({ kind: chosen = kind, body, attempts, isolated, env = '', ...rest }: Fields): void {
    const wanted = {
      ...Object.fromEntries(KINDS.map((one) => [one, one === chosen ? (body ?? '') : undefined])),
      ...Object.fromEntries([...WORDS, 'permission_mode', 'session'].map((key) => [key, rest[key]])),
      strategy: attempts ? { parallel: Number(attempts), ...(isolated && { isolated_worktrees: true }) } : undefined,
      ...(showsEnv && env !== variables.join('\n') && { env: env.trim() ? fromLines(env) : undefined }),
      ...(chosen !== 'run' && { env: undefined }),
    };
    const changed = Object.entries(wanted).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(fields[key]),
    );
    write(setFields(text, id, Object.fromEntries(changed)));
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
      <form
        onChange={({ currentTarget }) => apply(fieldsOf(currentTarget))}
        onSubmit={(event) => event.preventDefault()}
      >
        <TextArea label="Its prompt, command or question" name="body" required defaultValue={shown(kind)} />
        {showsEnv && (
          <TextArea
            label="Its variables, one NAME=value to a line"
            name="env"
            className="code"
            rows={2}
            placeholder="PLAN={{ steps.plan.output }}"
            defaultValue={variables.join('\n')}
          />
        )}
        <div className="options">
          <Choice label="Kind" name="kind" options={KINDS} defaultValue={kind} />
          {kind === 'prompt' && (
            <>
              {WORDS.map((key) => (
                <Text key={key} label={key} name={key} defaultValue={shown(key)} />
              ))}
              <Choice
                label="permission_mode"
                name="permission_mode"
                none="default"
                options={MODES}
                defaultValue={shown('permission_mode').replace('_', '-')}
              />
              <Text label="Attempts" name="attempts" type="number" min={1} max={10} defaultValue={parallel} />
              <Checkbox label="Each in a worktree" name="isolated" defaultChecked={isIsolated} />
              <Checkbox
                label="Continue the conversation"
                name="session"
                value="continue"
                defaultChecked={fields.session === 'continue'}
              />
            </>
          )}
        </div>
      </form>
      <div className="row">
        <Action question={`Remove step ${id}?`} run={() => write(removeStep(text, id))}>
          Remove the step
        </Action>
      </div>
    </Section>
  );
}
