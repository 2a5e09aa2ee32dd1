import { useRef } from 'react';
import { useLocation, useSearchParams } from 'wouter';
import type { Output } from '../../data/api.ts';
import { ofType, useLive } from '../../data/live.ts';
import type { Send } from '../../data/send.ts';
import { to } from '../../data/url.ts';
import { draftOf, dropDraft } from '../../form/drafts.ts';
import { NameField, TextAreaField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Loaded, Notes, Tabs, View } from '../../parts/basics.tsx';
import { useProject } from '../../parts/fields.tsx';
import { StepsField, type StepsHandle } from './steps.tsx';

const STARTER =
  'steps:\n  - id: plan\n    prompt: "Plan this: {{ brief }}"\n  - id: build\n    needs: [plan]\n    prompt: "Carry this out: {{ steps.plan.output }}"\n';

const isChange = ofType(/^workflows\.changed/);

/** `name` may also be that of its file. */
export function Workflow({ name }: { name: string }) {
  const { folder } = useProject();
  const live = useLive('workflows.source', folder ? { folder, name } : undefined, isChange);
  const parent = { name: 'the teams', href: to('/teams', { project: folder }) };
  return (
    <View title={live.value?.name ?? name} parent={parent} className="roomy">
      <Loaded from={live}>{(source) => <Editor folder={folder ?? ''} name={name} source={source} />}</Loaded>
    </View>
  );
}

function Editor({ folder, name, source }: { folder: string; name: string; source: Output<'workflows.source'> }) {
  const [[, navigate], [parameters]] = [useLocation(), useSearchParams()];
  const addressOf = (workflow: string, changes = {}) =>
    to(`/workflows/${encodeURIComponent(workflow)}`, { ...Object.fromEntries(parameters), ...changes });
  const isYaml = parameters.get('as') === 'YAML';
  const steps = useRef<StepsHandle>(null);
  const [id, saved] = [`workflow ${folder} ${name}`, { text: source.text ?? STARTER }];
  const [checked] = useLive('workflows.check', source.file ? { folder, name } : undefined, isChange).value ?? [];

  async function save(send: Send, values: typeof saved, was: typeof saved): Promise<string> {
    const file = await send('workflows.save', { folder, name, ...values, was: source.file && was.text });
    return file.name;
  }
  async function saveAndRun(send: Send, brief: string | undefined): Promise<void> {
    const draft = draftOf(id) as { values: typeof saved; base: typeof saved } | undefined;
    const named = draft || !source.file ? await save(send, draft?.values ?? saved, draft?.base ?? saved) : name;
    if (draftOf(id) === draft) dropDraft(id);
    navigate(`/jobs/${(await send('workflows.run', { folder, name: named, brief })).id}/team`);
  }
  const tabs = ['canvas', 'YAML'].map((one) => ({
    name: one,
    href: addressOf(name, { as: one }),
    isShown: isYaml === (one === 'YAML'),
  }));
  return (
    <>
      <Tabs label="Ways to edit it" tabs={tabs} />
      <Notes look="warn" texts={checked?.fault ? [`As it is saved, it cannot run here. ${checked.fault}`] : []} />
      <Form
        id={id}
        title={`Workflow ${source.name}`}
        saved={saved}
        label="Save"
        submit={async ({ values, was, send }) => {
          const named = await save(send, values, was);
          if (named !== name) navigate(addressOf(named), { replace: true });
        }}
      >
        <p className="faint">{source.file ?? 'A new workflow, which is not saved yet.'}</p>
        <StepsField ref={steps} folder={folder} />
      </Form>
      {!isYaml && (
        <Form
          id={`step of ${id}`}
          title={`A new step of ${source.name}`}
          blank={{ id: '' }}
          label="Add the step"
          done=""
          isMinor
          submit={({ values }) => steps.current?.add(values.id.trim())}
        >
          <NameField label="The id of a new step" name="id" />
        </Form>
      )}
      <Form
        id={`run of ${id}`}
        title={`A run of ${source.name}`}
        blank={{ brief: '' }}
        label="Save and run"
        isMinor
        submit={({ values, send }) => saveAndRun(send, values.brief || undefined)}
      >
        <TextAreaField label="A brief, if it takes one" name="brief" rows={2} />
      </Form>
    </>
  );
}
