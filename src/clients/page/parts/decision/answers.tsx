import { useEffect, useState } from 'react';
import { nameOfEditable, type Option } from '../../../../core/decisions/card.ts';
import type { Decision } from '../../data/api.ts';
import { useDrafts } from '../../form/drafts.ts';
import { CheckboxField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Action } from '../actions.tsx';
import { Button, bringIntoSight } from '../basics.tsx';
import { answer, prefixOfForms, TypedAnswer, titleOfForms } from './typed-answer.tsx';

/** A tap that was on its way when the card or its form appeared is no answer. */
const ARMING_MS = 400;
/** These end a job, so they stand apart and are confirmed. */
const ENDINGS = ['cancel', 'discard'];

type Look = Parameters<typeof Action>[0]['look'];

/** An open card's buttons, or the form that one of them has opened. */
export function Answers({ decision }: { decision: Decision }) {
  const { kind, options, multiple, freeText, editable } = decision;
  const prefix = prefixOfForms(decision);
  const drafted = useDrafts(prefix).map(({ formId }) => formId.slice(prefix.length));
  const [form, setForm] = useState(drafted.findLast((name) => name !== 'ticks'));
  const [showsRules, setShowsRules] = useState(false);
  // Options can change while the card is open, and then another button is under the finger.
  const shown = JSON.stringify([form, options.map((option) => option.id)]);
  const [armedFor, setArmedFor] = useState<string>();
  const isArmed = armedFor === shown;
  useEffect(() => {
    setArmedFor(undefined);
    const timer = setTimeout(() => setArmedFor(shown), ARMING_MS);
    return () => clearTimeout(timer);
  }, [shown]);

  const opened = options.find((option) => form === `option ${option.id}`);
  if (form && (opened || !form.startsWith('option ')))
    return <TypedAnswer {...{ decision, form, isArmed }} option={opened} back={() => setForm(undefined)} />;

  const opener = (what: string, label: string, look?: Look) => (
    <Button key={label} className={look} onClick={() => setForm(what)}>
      {label}
      {drafted.includes(what) && ' (draft)'}
    </Button>
  );
  function button(option: Option, look?: Look) {
    const { id, label, description, key, role, isHarmless, notePrompt } = option;
    if (notePrompt || option.editable !== undefined) return opener(`option ${id}`, label, look);
    const isConfirmed = ENDINGS.includes(id) || (key && !role && !isHarmless);
    const skipsDraft =
      drafted.length > 0 && `"${label}" goes ahead without what you have typed on this card. Go ahead?`;
    return (
      <Action
        key={id}
        run={(send) => answer(send, decision, [option])}
        look={look}
        question={[option.question ?? (isConfirmed && `${label}?`), skipsDraft].filter(Boolean).join('\n\n')}
      >
        <span>
          {label} {description && !look?.startsWith('quiet') && <small>{description}</small>}
        </span>
      </Action>
    );
  }

  // The answers to an open question are equals.
  const isEven = freeText || kind === 'pick' || kind === 'attempt';
  const [first, ...others] = multiple ? [] : options;
  const rules = kind === 'permission' ? others.filter(({ role }) => !role) : [];
  const endings = others.filter((option) => ENDINGS.includes(option.id));
  const usual = others.filter((option) => !rules.includes(option) && !endings.includes(option));
  const denial = kind === 'permission' && options.find(({ role, notePrompt }) => role === 'deny' && !notePrompt);
  const takesWords = freeText && !options.some(({ notePrompt }) => notePrompt);
  return (
    <fieldset className="answers" disabled={!isArmed} aria-label="Answers">
      {multiple && (
        <Form
          id={`${prefix}ticks`}
          title={titleOfForms(decision)}
          label="Send"
          done=""
          blank={{ ticks: options.map(() => false) }}
          submit={({ values, send }) =>
            answer(
              send,
              decision,
              options.filter((_, index) => values.ticks[index]),
            )
          }
        >
          {options.map(({ id, label, description }, index) => (
            <CheckboxField key={id} name={`ticks.${index}`} label={description ? `${label}: ${description}` : label} />
          ))}
        </Form>
      )}
      <div className={isEven ? 'row choices' : 'row main'}>
        {first && button(first, isEven ? undefined : 'primary')}
        {usual.map((option) => button(option))}
      </div>
      <div className="row minor">
        {denial && opener(`option ${denial.id}`, `${denial.label} with a note`, 'quiet')}
        {editable !== null &&
          opener('edit', kind === 'merge' ? `Edit the ${nameOfEditable(decision)}` : 'Edit', 'quiet')}
        {takesWords && opener('words', 'My own words', options.length > 1 ? 'quiet' : undefined)}
        {takesWords && kind === 'question' && (
          <Action look="quiet" run={(send) => answer(send, decision, [], { role: 'deny' })}>
            Decline
          </Action>
        )}
        <span className="row">{endings.map((option) => button(option, 'quiet danger'))}</span>
        {rules.length > 0 && (
          <Button className="quiet" aria-expanded={showsRules} onClick={() => setShowsRules(!showsRules)}>
            Always allow…
          </Button>
        )}
      </div>
      {showsRules && (
        <div ref={bringIntoSight} className="row choices rules">
          {rules.map((option) => button(option))}
        </div>
      )}
    </fieldset>
  );
}
