import { useEffect, useRef } from 'react';
import { messageOf, Refusal } from '../../../lib/refusal.ts';
import { refreshLive } from '../data/live.ts';
import { isRepeat, isUnanswered, type Send, senderFor } from '../data/send.ts';
import type { Values } from './drafts.ts';
import { differences } from './merge.ts';
import type { Edit } from './use-edit.ts';

const PAUSE_MS = 1200;
const UNSETTLED = /^<{7} yours$/m;
const UNANSWERED = 'muxcrew did not answer. What you typed is kept, and sending it again will not do it twice.';
export const SETTLE_FIRST = 'Settle the two versions first.';

export interface Submission<Shape> {
  values: Shape;
  /** The stored values that the edit began from. */
  was: Shape;
  changed: Partial<Shape>;
  send: Send;
  /** The `value` of the submit button that was pressed. */
  button: string | undefined;
}

export interface SendState {
  isBusy?: boolean;
  isDone?: boolean;
  fault?: string;
  /** The base of a save that failed because it came too late, or got no answer. */
  was?: Values;
}

interface Options {
  edit: Edit;
  state: SendState;
  setState(state: SendState): void;
  autosave: 'pause' | 'leave' | undefined;
  isArmed: boolean;
  deliver(submission: Submission<Values>): unknown;
}

/** Checks a form's values and sends them, one try at a time. */
export function useSubmit({ edit, state, setState, autosave, isArmed, deliver }: Options) {
  const { form, own, isNew } = edit;
  const isSending = useRef(false);
  /** What is to save itself while the last save is on its way is saved after that. */
  const isQueued = useRef(false);

  async function send(button: string | undefined): Promise<void> {
    const [values, was] = [edit.read(), own.base];
    const names = differences(was, values);
    if (autosave && !button && names.length === 0) return;
    // A plain save names what it began from, so it is safe to repeat as it is.
    const attempt = isNew || button ? own.attempt : undefined;
    const wasSent = Boolean(own.wasSent);
    if (attempt) edit.noteTry({ wasSent: true });
    setState({ isBusy: true });
    try {
      requireSettled(names.filter((name) => UNSETTLED.test(`${values[name]}`) && !UNSETTLED.test(`${was[name]}`)));
      const changed = Object.fromEntries(names.map((name) => [name, values[name]]));
      await deliver({ values, was, changed, send: senderFor(attempt), button });
      edit.finish(values);
      if (!isNew && !(await refreshLive())) edit.keepSaved();
      setState({ isDone: true });
    } catch (error) {
      if (attempt && !isUnanswered(error))
        edit.noteTry({ wasSent: wasSent && !isRepeat(error), isOver: isRepeat(error) });
      const isLate = error instanceof Refusal && error.code === 'conflict';
      if (isLate) await refreshLive();
      const fault = isUnanswered(error) ? UNANSWERED : placeFault(edit, error, !autosave);
      setState({ fault, was: isLate || (isUnanswered(error) && !attempt) ? was : undefined });
    }
  }

  async function submit(button?: string): Promise<void> {
    isQueued.current = isSending.current && Boolean(autosave);
    if (isSending.current || !isArmed) return;
    if (edit.conflicts.length > 0) return setState({ fault: autosave ? undefined : SETTLE_FIRST });
    isSending.current = true;
    await form.handleSubmit(
      () => send(button),
      () => setState({}),
    )();
    isSending.current = false;
    // A form that is gone runs no more effects.
    if (isQueued.current && !own.isShown) await submit();
  }

  const isWanted = autosave === 'pause' && !state.isBusy && edit.changed.length > 0 && edit.conflicts.length === 0;
  const work = isWanted ? JSON.stringify([own.base, edit.values]) : undefined;
  const latest = useRef({ submit, tried: '' });
  latest.current.submit = submit;
  // What was refused is not sent again until it is changed.
  const isDue = work !== undefined && work !== latest.current.tried;
  const repeats = state.fault === UNANSWERED;
  useEffect(() => {
    if (!work || !(isDue || repeats)) return;
    const timer = setTimeout(() => {
      latest.current.tried = work;
      void latest.current.submit();
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [work, isDue, repeats]);
  useEffect(() => void (state.isDone && isQueued.current && latest.current.submit()), [state]);
  useEffect(() => () => void (autosave === 'pause' && latest.current.submit()), [autosave]);
  return { submit, isDue };
}

function requireSettled([name]: string[]): void {
  const words = 'It still has both versions, marked by <<<<<<<. Keep what should stay.';
  if (name) throw new Refusal('invalid', words, { [name]: words });
}

/** Puts a refusal's words at its fields. It gives the whole message if some of them have no field here. */
function placeFault({ form, own }: Edit, error: unknown, takesFocus: boolean): string | undefined {
  const names = [...own.fields.keys()];
  const faults = Object.entries((error instanceof Refusal && error.fields) || {});
  const placed = faults.filter(([path, message], index) => {
    // The form may name `values.price` as `price`, and `attach.0` as `attach`.
    const name =
      names.find((one) => one === path || own.fields.get(one)?.alias === path) ??
      names.find((one) => `.${path}.`.includes(`.${one}.`));
    if (name) form.setError(name, { message }, { shouldFocus: takesFocus && index === 0 });
    return name;
  });
  return placed.length > 0 && placed.length === faults.length ? undefined : messageOf(error);
}
