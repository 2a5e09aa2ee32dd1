import { type Ref, useEffect, useImperativeHandle, useState } from 'react';
import { addStep, setLink, sketchSteps } from '../../../../automation/workflows/edit.ts';
import { useParameter } from '../../data/url.ts';
import { useField } from '../../form/field.ts';
import { Labelled, TextAreaField } from '../../form/fields.tsx';
import { Fault } from '../../parts/basics.tsx';
import { Canvas } from './canvas.tsx';
import { StepFields } from './step.tsx';

const LABEL = 'The file';

export interface StepsHandle {
  add(id: string): void;
}

/** The YAML text is the only value. The canvas and a step's fields are drawn from it, and edit it. */
export function StepsField({ folder, ref }: { folder: string; ref: Ref<StepsHandle> }) {
  const field = useField('text', { label: LABEL });
  const { value: text, set: write } = field;
  const [[chosen, choose], [added, setAdded]] = [useParameter('step'), useState<string>()];
  const steps = sketchSteps(text);
  const ids = steps?.map(({ id }) => id) ?? [];
  const twin = ids.find((id, index) => ids.indexOf(id) < index);
  const obstacle = steps
    ? twin && `Two steps have the id ${twin}. Mend the YAML.`
    : 'There is no list of steps to draw. Mend the YAML.';
  // Once the YAML has taken the canvas's place it stays, or it would go in the middle of a word.
  const [side, setSide] = useParameter('as');
  useEffect(() => void (obstacle && side !== 'YAML' && setSide('YAML')));
  useImperativeHandle(ref, () => ({
    add(id) {
      write(addStep(text, id));
      setAdded(id);
      choose(id);
    },
  }));

  if (side === 'YAML' || obstacle || !steps)
    return (
      <>
        <TextAreaField label={LABEL} name="text" className="code" rows={20} spellCheck={false} autoCapitalize="off" />
        <Fault>{obstacle}</Fault>
      </>
    );
  const step = steps.find(({ id }) => id === chosen);
  function chooseOnCanvas(id: string): void {
    setAdded(undefined);
    choose(id);
  }
  return (
    <Labelled field={field}>
      <p className="faint">
        Drag from the foot of a step to the head of another to link them. Choose a step to edit it.
      </p>
      <Canvas {...{ steps, chosen }} onChoose={chooseOnCanvas} onLink={(...link) => write(setLink(text, ...link))} />
      {step && (
        <StepFields
          key={step.id}
          {...{ folder, step, text, write }}
          isNew={step.id === added}
          others={ids.filter((id) => id !== step.id)}
        />
      )}
    </Labelled>
  );
}
