import { type MouseEvent, useEffect, useState } from 'react';
import { Link } from 'wouter';
import { describeAnswer, nameOfEditable, nameOfOption, type Option } from '../../../core/decisions/card.ts';
import { call, type Decision, type Input } from '../data/api.ts';
import { useDraft } from '../data/draft.ts';
import { useLive } from '../data/live.ts';
import { Action, Form } from './actions.tsx';
import { Ago, Badge, Button, Notes } from './basics.tsx';
import { Checkbox, TextArea } from './fields.tsx';
import { Code, Markdown } from './markdown.tsx';

/** A tap that was on its way when the card or its form appeared is no answer. */
const ARMING_MS = 400;

/** A decision of any kind. Once it is closed it stays where it is, and says how. */
export function DecisionCard({ first, about }: { first: Decision; about?: string | null }) {
  const decision =
    useLive('decisions.get', { id: first.id }, (event) =>
      'decisionId' in event
        ? event.decisionId === first.id
        : event.jobId === first.jobId && (event.type === 'job.conflicts' || event.type === 'review.changed'),
    ).value ?? first;
  const { kind, title, body, jobId, createdAt, state } = decision;
  return (
    <article className={`card decision ${state}`} aria-label={title} tabIndex={-1} onClickCapture={holdStill}>
      <div className="spread faint">
        <span>{about && jobId ? <Link href={`/jobs/${jobId}`}>{about}</Link> : <Ago moment={createdAt} />}</span>
        <Badge>{kind}</Badge>
      </div>
      <h2>{title}</h2>
      <Notes texts={decision.warnings} look="bad" />
      {body && (kind === 'plan' ? <Markdown text={body} /> : <Code text={body} />)}
      {kind === 'merge' && about && <Link href={`/jobs/${jobId}/diff`}>Read the diff</Link>}
      {state === 'open' ? <Answers decision={decision} /> : <Closed decision={decision} />}
    </article>
  );
}

/** A card that shrank would bring another's buttons under a second tap, and one that lost its button would lose the focus. */
function holdStill({ currentTarget: card, target }: MouseEvent<HTMLElement>): void {
  if (!(target as Element).closest('button')) return;
  card.style.minHeight = `${card.offsetHeight}px`;
  card.focus({ preventScroll: true });
}

function Closed({ decision }: { decision: Decision }) {
  const { answer, answeredBy, answeredVia, voidReason, outcome } = decision;
  return (
    <output className="outcome">
      {answer
        ? `${answeredBy} answered (${answeredVia}): ${describeAnswer(decision, answer) || 'declined'}`
        : `No longer open: ${voidReason}.`}
      {outcome && <strong>{`\n${outcome}`}</strong>}
    </output>
  );
}

function Answers({ decision }: { decision: Decision }) {
  const { id, kind, options, multiple, freeText, editable } = decision;
  const draft = useDraft(id, editable ?? '');
  const own = useDraft(`${id} option`, options.find((option) => option.editable !== undefined)?.editable ?? '');
  const [form, setForm] = useState<'edit' | 'words' | Option | undefined>(
    draft.text === (editable ?? '') ? undefined : 'edit',
  );
  const [isArmed, setIsArmed] = useState(false);
  useEffect(() => {
    if (isArmed) return;
    const timer = setTimeout(() => setIsArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, [isArmed]);
  function show(what: typeof form): void {
    setForm(what);
    setIsArmed(false);
  }
  const answer = (choice: Omit<Input<'decisions.answer'>, 'id'>) =>
    call('decisions.answer', { id, digest: decision.digest, ...choice });
  const choose = (chosen: Option[], note?: string) =>
    answer({ options: chosen.map((option) => nameOfOption(decision, option)), note });
  const opener = (what: typeof form, label: string) => (
    <Button key={label} onClick={() => show(what)}>
      {label}
    </Button>
  );

  const opened = { isArmed, back: () => show(undefined) };
  if (form === 'edit')
    return (
      <Form
        label="Approve this version"
        {...opened}
        submit={() => answer({ role: 'approve', edited: draft.text }).then(draft.forgetSent)}
      >
        <TextArea
          label={`Your version of the ${nameOfEditable(decision)}`}
          className="code"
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
      <Form
        label={form.label}
        {...opened}
        submit={() => answer({ options: [nameOfOption(decision, form)], edited: own.text }).then(own.forgetSent)}
      >
        <TextArea
          label={`The ${nameOfEditable(decision, form)}: its title, an empty line and its description`}
          rows={12}
          value={own.text}
          onValue={own.write}
        />
      </Form>
    );
  if (form)
    return (
      <Form
        label={form === 'words' ? 'Answer' : form.label}
        {...opened}
        submit={({ note }) => (form === 'words' ? answer({ note }) : choose([form], note))}
      >
        <TextArea
          label={form === 'words' ? 'Your answer' : (form.description ?? 'A note for the agent')}
          name="note"
          autoFocus
        />
      </Form>
    );

  const button = (option: Option) =>
    (option.role === 'deny' && option.description) || option.editable !== undefined ? (
      opener(option, option.label)
    ) : (
      <Action
        key={option.id}
        run={() => choose([option])}
        look={option.role && (option.role === 'approve' ? 'primary' : 'danger')}
        question={option.key && !option.role && !option.isHarmless ? `${option.label}?` : undefined}
      >
        {option.label}
        {option.description && <small>{option.description}</small>}
      </Action>
    );
  const denial = options.find(({ role, description }) => role === 'deny' && !description);
  return (
    <fieldset disabled={!isArmed} aria-label="Answers">
      {multiple && (
        <Form label="Send" submit={(fields) => choose(options.filter((_, index) => fields[index]))}>
          {options.map(({ id, label, description }, index) => (
            <Checkbox key={id} name={String(index)} label={description ? `${label}: ${description}` : label} />
          ))}
        </Form>
      )}
      <div className="row">
        {!multiple && options.toSorted((a, b) => Number(!a.role) - Number(!b.role)).map(button)}
        {denial && kind === 'permission' && opener(denial, `${denial.label} with a note`)}
        {editable !== null && opener('edit', kind === 'merge' ? `Edit the ${nameOfEditable(decision)}` : 'Edit')}
        {freeText && opener('words', 'My own words')}
        {freeText && <Action run={() => answer({ role: 'deny' })}>Decline</Action>}
      </div>
    </fieldset>
  );
}

/** Those that are open, and those that have been since it was first shown, so that no card moves up under a finger. */
export function useSeen<Item extends { id: string }>(open: Item[] = []): Item[] {
  const [seen, setSeen] = useState<Item[]>([]);
  const fresh = open.filter(({ id }) => !seen.some((one) => one.id === id));
  if (fresh.length > 0) setSeen([...seen, ...fresh]);
  return seen;
}
