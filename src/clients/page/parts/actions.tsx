import { type ReactNode, useRef, useState } from 'react';
import { forgetFields, keepFields, restoreFields } from '../data/kept-fields.ts';
import { isUnanswered, randomId, type Send, senderFor } from '../data/send.ts';
import { Button, bringIntoSight, Fault } from './basics.tsx';

/** Runs one thing at a time, and keeps why the last was refused. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; fault?: string }>({});
  const unanswered = useRef<string>(undefined);
  async function run(task: (send: Send) => unknown): Promise<void> {
    if (state.isBusy) return;
    setState({ isBusy: true });
    const attempt = unanswered.current ?? randomId();
    unanswered.current = undefined;
    try {
      await task(senderFor(attempt));
      setState({});
    } catch (error) {
      if (isUnanswered(error)) unanswered.current = attempt;
      setState({ fault: (error as Error).message });
    }
  }
  return { ...state, run };
}

interface ActionProps {
  run(send: Send): unknown;
  /** Asked first. */
  question?: string;
  look?: 'primary' | 'danger' | 'quiet' | 'quiet danger';
  label?: string;
  children: ReactNode;
}

export function Action({ run, question, look, label, children }: ActionProps) {
  const action = useAction();
  return (
    <>
      <Button
        className={look}
        aria-label={label}
        aria-disabled={action.isBusy}
        onClick={() => (!question || confirm(question)) && action.run(run)}
      >
        {children}
      </Button>
      <Fault>{action.fault}</Fault>
    </>
  );
}

export type Fields = Record<string, string | undefined>;

export const fieldsOf = (form: HTMLFormElement): Fields =>
  Object.fromEntries(
    [...new FormData(form)].map(([name, value]) => [name, String(value).replaceAll('\r\n', '\n') || undefined]),
  );

interface FormProps {
  submit(fields: Fields): unknown;
  label: string;
  clears?: boolean;
  keeps?: boolean;
  isArmed?: boolean;
  /** For a form that opens in place of something else. It is brought into sight, and has a button that closes it. */
  back?(): void;
  /** Beside its button. */
  tools?: ReactNode;
  /** Its view has another first action. */
  isMinor?: boolean;
  children: ReactNode;
}

/** What is typed stays if it is refused. A field that is empty is undefined. */
export function Form({ submit, label, clears, keeps, isArmed = true, back, tools, isMinor, children }: FormProps) {
  const action = useAction();
  const [isDone, setIsDone] = useState(false);
  async function send(form: HTMLFormElement): Promise<void> {
    const forget = forgetFields(form);
    await submit(fieldsOf(form));
    forget();
    if (clears) form.reset();
    else setIsDone(true);
  }
  return (
    <form
      ref={keeps ? restoreFields : back && bringIntoSight}
      onInput={({ currentTarget }) => {
        setIsDone(false);
        if (keeps) keepFields(currentTarget);
      }}
      onKeyDown={({ key, metaKey, ctrlKey, currentTarget }) =>
        key === 'Enter' && (metaKey || ctrlKey) && currentTarget.requestSubmit()
      }
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        void action.run(() => send(form));
      }}
    >
      {children}
      <div className="row submit">
        <button
          type="submit"
          className={isMinor ? undefined : 'primary'}
          disabled={!isArmed}
          aria-disabled={action.isBusy}
        >
          {label}
        </button>
        {back && <Button onClick={back}>Back</Button>}
        {tools}
        <output className="faint">{isDone && !action.fault && 'Done.'}</output>
      </div>
      <Fault ref={bringIntoSight}>{action.fault}</Fault>
    </form>
  );
}
