import './form.css';
import { type ReactNode, useState } from 'react';
import { FormProvider } from 'react-hook-form';
import { Button, bringIntoSight, Fault } from '../parts/basics.tsx';
import { lazy } from '../parts/lazy.tsx';
import { outlastsReload, type Values } from './drafts.ts';
import { FieldsOfForm } from './field.ts';
import { carryFocus } from './focus.ts';
import { isSame } from './merge.ts';
import { useEdit } from './use-edit.ts';
import { SETTLE_FIRST, type SendState, type Submission, useSubmit } from './use-submit.ts';

const Conflict = lazy(async () => (await import('./conflict.tsx')).Conflict);

const MERGED = 'It was changed elsewhere just now. The form has those changes as well as yours. Look, and save again.';

interface Props<Shape> {
  /** Names its draft, so it must say what is edited, and where. */
  id: string;
  /** What its draft is called in the list of unsent ones. */
  title: string;
  /** For an edit: what is stored, from a live answer. */
  saved?: Shape;
  /** For a new thing: the values that it starts with, and goes back to once it is sent. */
  blank?: Shape;
  /** It may throw a `Refusal` with `fields`. */
  submit(submission: Submission<Shape>): unknown;
  /** Its button. A form that saves by itself needs none. */
  label?: string;
  /** It saves after a pause in the typing, or when a choice is made or a field is left. */
  autosave?: 'pause' | 'leave';
  /** What it says once it is sent. With an empty text it shows no status at all. */
  done?: string;
  /** For what may be secret: it has no draft, or one that ends with its tab. */
  keeps?: 'nothing' | 'in-tab';
  isArmed?: boolean;
  /** Its view has another first action. */
  isMinor?: boolean;
  /** For a form that opens in place of something else. It is brought into sight, and has a button that closes it. */
  back?(): void;
  /** Beside its button. */
  tools?: ReactNode;
  className?: string;
  children: ReactNode | ((values: Shape) => ReactNode);
}

/** Every form of the page. It keeps its draft, merges other people's changes, sends once, and shows faults at their fields. */
export function Form<Shape extends object>(props: Props<Shape>) {
  return <OneForm key={props.id} {...(props as unknown as Props<Values>)} />;
}

function OneForm(props: Props<Values>) {
  const { id, title, saved, blank = {}, label, autosave, keeps, isArmed = true, back, children } = props;
  const [state, setState] = useState<SendState>({});
  const [isNew, isBusy] = [!saved, Boolean(state.isBusy)];
  const edit = useEdit({ id, title, stored: saved ?? blank, isNew, keeps, isBusy, autosave });
  const { form, own, values, changed, conflicts } = edit;
  const { submit, isDue } = useSubmit({ edit, state, setState, autosave, isArmed, deliver: props.submit });

  const isChanged = changed.length > 0;
  const isSaving = isBusy || isDue;
  // Once what is stored has moved on, a refusal of the older edit is beside the point.
  const isOvertaken = !isNew && state.was !== undefined && (conflicts.length > 0 || !isSame(state.was, own.base));
  const isSettled = isOvertaken && (autosave || !isChanged);
  const overtaken = conflicts.length > 0 ? SETTLE_FIRST : MERGED;
  const fault = isSettled ? undefined : isOvertaken ? overtaken : state.fault;
  function status(): string | undefined {
    if (props.done === '') return undefined;
    if (isNew) return !isChanged && state.isDone ? (props.done ?? 'Done.') : undefined;
    if (isSaving || isChanged) return isSaving ? 'Saving…' : 'Not saved';
    return state.isDone || isSettled || autosave === 'pause' ? (props.done ?? 'Saved') : undefined;
  }
  const [mount] = useState(() => (element: HTMLFormElement) => {
    // One that a draft has opened must not take the view away from its top.
    if (back && !isChanged) bringIntoSight(element);
    return carryFocus(id, element);
  });
  function discard(): void {
    if (!confirm('Discard what you have typed?')) return;
    edit.discard();
    setState({});
    back?.();
  }
  return (
    <FormProvider {...form}>
      <FieldsOfForm value={{ fields: own.fields, changed, conflicts }}>
        <form
          ref={mount}
          className={props.className}
          aria-label={title}
          noValidate
          onKeyDown={({ key, metaKey, ctrlKey }) => {
            if (key === 'Enter' && (metaKey || ctrlKey)) void submit();
            if (key === 'Escape') back?.();
          }}
          onBlur={({ currentTarget, relatedTarget }) =>
            autosave === 'leave' && !currentTarget.contains(relatedTarget) && submit()
          }
          onChange={({ target }) =>
            autosave === 'leave' && (target as Element).matches('select, [type=checkbox]') && submit()
          }
          onSubmit={(event) => {
            event.preventDefault();
            void submit((event.nativeEvent as SubmitEvent).submitter?.getAttribute('value') ?? undefined);
          }}
        >
          {typeof children === 'function' ? children(values) : children}
          <div className="row submit">
            {label && (
              <button
                type="submit"
                className={props.isMinor && !isChanged ? undefined : 'primary'}
                disabled={!isArmed}
                aria-disabled={isBusy}
              >
                {label}
              </button>
            )}
            {back && <Button onClick={back}>Back</Button>}
            {props.tools}
            <output className="faint">{status()}</output>
            {isChanged && (back || !isNew) && !isSaving && (
              <Button className="quiet" onClick={discard}>
                Discard
              </Button>
            )}
          </div>
          {conflicts.map((name) => (
            <Conflict
              key={name}
              field={own.fields.get(name) ?? { label: name }}
              sides={{ base: own.base[name], mine: values[name], theirs: edit.stored[name] }}
              settle={(value) => {
                edit.settle(name, value);
                setState({});
              }}
            />
          ))}
          {!outlastsReload(id) && (
            <Fault>The browser has no room to keep this. Send it before you close or reload the tab.</Fault>
          )}
          <Fault ref={bringIntoSight}>{fault}</Fault>
        </form>
      </FieldsOfForm>
    </FormProvider>
  );
}
