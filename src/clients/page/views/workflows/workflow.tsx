import { useState } from 'react';
import { useLocation } from 'wouter';
import { addStep, setLink, sketchSteps } from '../../../../automation/workflows/edit.ts';
import { call } from '../../data/api.ts';
import { useDraft } from '../../data/draft.ts';
import { never, useLive } from '../../data/live.ts';
import { to, useParameter } from '../../data/url.ts';
import { Action, Form } from '../../parts/actions.tsx';
import { Fault, Loaded, Tabs, View } from '../../parts/basics.tsx';
import { NameField, TextArea, useProject } from '../../parts/fields.tsx';
import { Canvas } from './canvas.tsx';
import { StepForm } from './step.tsx';

const STARTER =
  'steps:\n  - id: plan\n    prompt: "Plan this: {{ brief }}"\n  - id: build\n    needs: [plan]\n    prompt: "Carry this out: {{ steps.plan.output }}"\n';

export function Workflow({ name }: { name: string }) {
  const { folder } = useProject();
  return (
    <View title={name} parent={{ name: 'the teams', href: to('/teams', { project: folder }) }} className="roomy">
      <Loaded from={useLive('workflows.list', folder ? { folder } : undefined, never)}>
        {(all) => (
          <Editor folder={folder ?? ''} name={name} onDisk={all.find((one) => one.name === name)?.text ?? null} />
        )}
      </Loaded>
    </View>
  );
}

/** The YAML text is the only state. The canvas is drawn from it, and edits it. */
function Editor({ folder, name: first, onDisk }: { folder: string; name: string; onDisk: string | null }) {
  const [{ name, saved }, setFile] = useState({ name: first, saved: onDisk });
  // A draft belongs to the text that it started from, so it never overwrites a later one.
  const { text, write, drop } = useDraft(`workflow ${folder} ${name} ${saved}`, saved ?? STARTER);
  const [side] = useParameter('as');
  const [chosen, choose] = useState<string>();
  const [, navigate] = useLocation();
  const steps = sketchSteps(text);
  const step = steps?.find(({ id }) => id === chosen);

  async function save(): Promise<string> {
    if (text === saved) return name;
    const file = await call('workflows.save', { folder, name, text, was: saved });
    drop();
    setFile({ name: file.name, saved: text });
    return file.name;
  }
  const tabs = ['canvas', 'YAML'].map((one) => ({
    name: one,
    href: to(`/workflows/${first}`, { project: folder, as: one }),
    isShown: one === (side ?? 'canvas'),
  }));
  return (
    <>
      <div className="row">
        <Action look="primary" run={save}>
          Save
        </Action>
        <output className="faint">{text === saved ? 'Saved' : 'Not saved'}</output>
        {saved !== null && text !== saved && (
          <Action
            question="Discard your changes?"
            run={() => {
              write(saved);
              choose(undefined);
            }}
          >
            Discard
          </Action>
        )}
      </div>
      <Tabs label="Ways to edit it" tabs={tabs} />
      {!steps && <Fault>There is no list of steps to draw. Mend the YAML.</Fault>}
      {side === 'YAML' || !steps ? (
        <TextArea
          label="The file"
          className="code"
          rows={20}
          spellCheck={false}
          autoCapitalize="off"
          value={text}
          onValue={write}
        />
      ) : (
        <>
          <p className="faint">
            Drag from the foot of a step to the head of another to link them. Choose a step to edit it.
          </p>
          <Canvas steps={steps} onChoose={choose} onLink={(...link) => write(setLink(text, ...link))} />
          {step && (
            <StepForm
              key={step.id}
              {...{ step, text, write }}
              others={steps.flatMap(({ id }) => (id === step.id ? [] : id))}
            />
          )}
          <Form
            label="Add the step"
            isMinor
            clears
            submit={({ id = '' }) => {
              write(addStep(text, id));
              choose(id);
            }}
          >
            <NameField label="The id of a new step" name="id" />
          </Form>
        </>
      )}
      <Form
        label="Save and run"
        isMinor
        submit={async ({ brief }) =>
          navigate(`/jobs/${(await call('workflows.run', { folder, name: await save(), brief })).id}/team`)
        }
      >
        <TextArea label="A brief, if it takes one" name="brief" rows={2} />
      </Form>
    </>
  );
}
