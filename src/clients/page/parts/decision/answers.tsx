import { useEffect, useState } from 'react';
import { nameOfEditable, nameOfOption, type Option } from '../../../../core/decisions/card.ts';
import { call, type Decision, type Input } from '../../data/api.ts';
import { useDraft } from '../../data/draft.ts';
import { Action, Form } from '../actions.tsx';
import { Button, bringIntoSight } from '../basics.tsx';
import { Checkbox, TextArea } from '../fields.tsx';

/** A tap that was on its way when the card or its form appeared is no answer. */
const ARMING_MS = 400;
/** These end a job, so they stand apart and are confirmed. */
const ENDINGS = ['cancel', 'discard'];

type Look = Parameters<typeof Action>[0]['look'];
type Choice = Omit<Input<'decisions.answer'>, 'id'>;

/** An open card's buttons, or the form that one of them has opened. */
export function Answers({ decision }: { decision: Decision }) {
  const { id, kind, options, multiple, freeText, editable } = decision;
  const draft = useDraft(id, editable ?? '');
  const own = useDraft(`${id} option`, options.find((option) => option.editable !== undefined)?.editable ?? '');
  const note = useDraft(`${id} note`);
  const [form, setForm] = useState<'edit' | 'words' | Option | undefined>(
    draft.text === (editable ?? '') ? undefined : 'edit',
  );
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

  const answer = (choice: Choice) => call('decisions.answer', { id, digest: decision.digest, ...choice });
  const choose = (chosen: Option[], more?: Choice) =>
    answer({ options: chosen.map((option) => nameOfOption(decision, option)), ...more });

  const opened = { isArmed, back: () => setForm(undefined) };
  if (form === 'edit')
    return (
      <Form
        label="Approve this version"
        {...opened}
        submit={() => answer({ role: 'approve', edited: draft.text }).then(draft.forgetSent)}
      >
        <TextArea
          label={`Your version of the ${nameOfEditable(decision)}`}
          className={kind === 'plan' ? 'code edits-summary' : 'code'}
          rows={{ plan: 14, merge: 8 }[kind] ?? 4}
          value={draft.text}
          onValue={draft.write}
          autoCapitalize="off"
          autoCorrect="off"
          spellCheck={false}
          autoFocus
        />
      </Form>
    );
  if (form && form !== 'words' && form.editable !== undefined)
    return (
      <Form label={form.label} {...opened} submit={() => choose([form], { edited: own.text }).then(own.forgetSent)}>
        <TextArea
          label={`The ${nameOfEditable(decision, form)}: its title, an empty line and its description`}
          rows={12}
          value={own.text}
          onValue={own.write}
        />
      </Form>
    );
  if (form) {
    const typed = { note: note.text || undefined };
    return (
      <Form
        label={form === 'words' ? 'Answer' : form.label}
        {...opened}
        submit={() => (form === 'words' ? answer(typed) : choose([form], typed)).then(note.forgetSent)}
      >
        <TextArea
          label={form === 'words' ? 'Your answer' : (form.notePrompt ?? 'A note for the agent')}
          value={note.text}
          onValue={note.write}
          autoFocus
        />
      </Form>
    );
  }

  const opener = (what: 'edit' | 'words' | Option, label: string, look?: Look) => (
    <Button key={label} className={look} onClick={() => setForm(what)}>
      {label}
    </Button>
  );
  function button(option: Option, look?: Look) {
    const { id, label, description, key, role, isHarmless, notePrompt } = option;
    if (notePrompt || option.editable !== undefined) return opener(option, label, look);
    const isConfirmed = ENDINGS.includes(id) || (key && !role && !isHarmless);
    return (
      <Action
        key={id}
        run={() => choose([option])}
        look={look}
        question={option.question ?? (isConfirmed ? `${label}?` : undefined)}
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
        <Form label="Send" submit={(fields) => choose(options.filter((_, index) => fields[index]))}>
          {options.map(({ id, label, description }, index) => (
            <Checkbox key={id} name={String(index)} label={description ? `${label}: ${description}` : label} />
          ))}
        </Form>
      )}
      <div className={isEven ? 'row choices' : 'row main'}>
        {first && button(first, isEven ? undefined : 'primary')}
        {usual.map((option) => button(option))}
      </div>
      <div className="row minor">
        {denial && opener(denial, `${denial.label} with a note`, 'quiet')}
        {editable !== null &&
          opener('edit', kind === 'merge' ? `Edit the ${nameOfEditable(decision)}` : 'Edit', 'quiet')}
        {takesWords && opener('words', 'My own words', options.length > 1 ? 'quiet' : undefined)}
        {takesWords && kind === 'question' && (
          <Action look="quiet" run={() => answer({ role: 'deny' })}>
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
