// What a card's button or form asks for, and the answer that it gives.
import type { Input } from '../../src/clients/shared/client.ts';
import { editableOf, nameOfEditable, nameOfOption, type Option } from '../../src/core/decisions/card.ts';
import { Refusal } from '../../src/lib/refusal.ts';
import { listIn } from '../../src/lib/text/clip.ts';
import { type Action, markOf, readAction, type Verb } from './actions.ts';
import { type Decision, labelOf } from './decision-card.ts';
import { maskLine } from './mask-and-fit.ts';
import type { Click, Form } from './platform.ts';

export const FORM_VERBS: Verb[] = ['note', 'words', 'edit', 'confirm', 'numbers'];
const LONGEST_PROMPT = 100;
const USUAL_PROMPT = 'What the agent should know';

export async function formFor(decision: Decision, action: string): Promise<Form> {
  const form = describeForm(decision, readAction(action));
  const [title = '', label = ''] = await Promise.all(
    [form.title, form.label].map((text) => maskLine(text, LONGEST_PROMPT)),
  );
  return { ...form, action, title, label };
}

function describeForm(decision: Decision, action: Action): Omit<Form, 'action'> {
  const { verb } = action;
  if (verb === 'words') return { title: 'Your answer', label: 'Your answer' };
  if (verb === 'numbers')
    return { title: 'Choose by number', label: decision.multiple ? 'The numbers, like 2 21' : 'The number' };
  const option = optionOf(decision, action);
  if (verb === 'edit')
    return {
      title: 'Edit and approve',
      label: `The ${nameOfEditable(decision, option)}`,
      text: editableOf(decision, option) ?? '',
    };
  if (verb === 'confirm') return { title: labelOf(option), label: 'Type yes to confirm' };
  // Only the daemon knows whether something else, such as line comments, can stand for the note.
  return {
    title: labelOf(option),
    label: option.notePrompt ?? USUAL_PROMPT,
    mayBeEmpty: option.notePrompt !== undefined,
  };
}

export function toChoice(decision: Decision, click: Click): Omit<Input<'decisions.answer'>, 'id'> {
  const action = readAction(click.action);
  const { verb } = action;
  const typed = click.text?.trim() ? click.text : undefined;
  if (FORM_VERBS.includes(verb) && !typed && !describeForm(decision, action).mayBeEmpty)
    throw new Refusal('invalid', 'That was empty, so nothing was done.');
  if (verb === 'confirm' && typed?.trim().toLowerCase() !== 'yes')
    throw new Refusal('invalid', 'That was no yes, so nothing was done.');
  // No option stands for declining a question.
  if (verb === 'decline') return { role: 'deny' };
  if (verb === 'words') return { note: typed };
  const chosen = ['several', 'numbers'].includes(verb)
    ? numbered(decision, action, typed ? listIn(typed) : click.values)
    : [optionOf(decision, action)];
  return {
    options: chosen.map((option) => nameOfOption(decision, option)),
    note: verb === 'note' ? typed : undefined,
    edited: verb === 'edit' ? typed : undefined,
  };
}

const optionsChanged = () =>
  new Refusal('conflict', "The card's options have changed, so nothing was done. Look at it again.");

function optionOf({ options }: Decision, { mark }: Action): Option {
  const option = options.find((one) => markOf(one) === mark);
  if (!option) throw optionsChanged();
  return option;
}

function numbered({ options }: Decision, { mark }: Action, numbers: string[]): Option[] {
  if (markOf(...options) !== mark) throw optionsChanged();
  return numbers.map((number) => {
    const option = options[Number(number) - 1];
    if (!option) throw new Refusal('invalid', `Give a number from 1 to ${options.length}. Nothing was done.`);
    return option;
  });
}
