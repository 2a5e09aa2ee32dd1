// The answers to a card that take a text: a note, the person's own words, or an edit.
import { useEffect } from 'react';
import { nameOfEditable, nameOfOption, type Option } from '../../../../core/decisions/card.ts';
import type { Decision, Input } from '../../data/api.ts';
import type { Send } from '../../data/send.ts';
import { dropDraft, useDrafts } from '../../form/drafts.ts';
import { TextAreaField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';

/** A new commit or a new plan replaces these cards, and what was typed goes on to the next. */
const RENEWED = ['merge', 'plan'];

/** Its forms' ids begin with this, and end with `edit`, `words`, `ticks` or `option ID`. */
export const prefixOfForms = ({ id, kind, jobId }: Decision) =>
  `answer ${jobId && RENEWED.includes(kind) ? `${jobId} ${kind}` : id} `;

export const titleOfForms = ({ jobTitle, title }: Decision) => `An answer to "${jobTitle ?? title}"`;

export function answer(send: Send, decision: Decision, chosen: Option[], more?: Omit<Input<'decisions.answer'>, 'id'>) {
  const options = chosen.length > 0 ? chosen.map((option) => nameOfOption(decision, option)) : undefined;
  return send('decisions.answer', { id: decision.id, digest: decision.digest, options, ...more });
}

interface Props {
  decision: Decision;
  form: string;
  option: Option | undefined;
  isArmed: boolean;
  back(): void;
}

export function TypedAnswer({ decision, form, option, ...rest }: Props) {
  const { kind } = decision;
  const shared = {
    ...rest,
    id: prefixOfForms(decision) + form,
    title: titleOfForms(decision),
    done: '',
  };
  const chosen = option ? [option] : [];
  const editable = form === 'edit' ? decision.editable : option?.editable;
  if (typeof editable !== 'string')
    return (
      <Form
        {...shared}
        label={option?.label ?? 'Answer'}
        blank={{ note: '' }}
        submit={({ values, send }) => answer(send, decision, chosen, { note: values.note || undefined })}
      >
        <TextAreaField
          label={option ? (option.notePrompt ?? 'A note for the agent') : 'Your answer'}
          name="note"
          required={!option}
          autoFocus
        />
      </Form>
    );
  const what = nameOfEditable(decision, option);
  return (
    <Form
      {...shared}
      label={option?.label ?? 'Approve this version'}
      saved={{ edited: editable }}
      submit={({ values, send }) => answer(send, decision, chosen, { ...values, role: option ? undefined : 'approve' })}
    >
      <TextAreaField
        label={option ? `The ${what}: its title, an empty line and its description` : `Your version of the ${what}`}
        name="edited"
        required
        className={option ? undefined : kind === 'plan' ? 'code edits-summary' : 'code'}
        rows={option ? 12 : ({ plan: 14, merge: 8, wiki: 14 }[kind] ?? 4)}
        autoCapitalize="off"
        autoCorrect="off"
        spellCheck={false}
        autoFocus
      />
    </Form>
  );
}

/** An answer can arrive although its reply is lost. Its draft is then no longer unsent. */
export function useDropAnswered(decision: Decision): void {
  const drafts = useDrafts(prefixOfForms(decision));
  const { answer } = decision;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a later draft belongs to the card that took this one's place.
  useEffect(() => {
    if (!answer) return;
    const sent = [answer.note, answer.edited].map((text) => text?.trim() ?? '');
    for (const { formId, values } of drafts)
      if (values.ticks || sent.includes(String(values.note ?? values.edited).trim())) dropDraft(formId);
  }, [Boolean(answer)]);
}
