import { useLayoutEffect, useRef, useState } from 'react';
import { useForm } from 'react-hook-form';
import { randomId } from '../data/send.ts';
import { draftOf, dropDraft, keepDraft, showForm, type Values } from './drafts.ts';
import type { FieldInfo } from './field.ts';
import { differences, isSame, merge } from './merge.ts';

interface Options {
  id: string;
  title: string;
  /** What is stored now, or the blank values of a new thing. */
  stored: Values;
  isNew: boolean;
  isSecret: boolean | undefined;
  /** While its own save is on its way, what is stored may be from before it. */
  isBusy: boolean;
  savesItself: boolean;
  /** The daemon trims some texts, which must not take away the space that was just typed. */
  keepsEdges: boolean;
}

export type Edit = ReturnType<typeof useEdit>;

/** A form's values: taken up from its draft, kept as its draft, and merged with what is stored. */
export function useEdit(options: Options) {
  const { id, isNew, isBusy, keepsEdges } = options;
  const [own] = useState(() => ({
    base: draftOf(id)?.base ?? options.stored,
    attempt: draftOf(id)?.attempt,
    fields: new Map<string, FieldInfo>(),
    isShown: true,
  }));
  const latest = useRef(options);
  latest.current = options;
  const form = useForm<Values>({
    defaultValues: draftOf(id)?.values ?? options.stored,
    shouldFocusError: !options.savesItself,
  });
  const [, redraw] = useState({});
  const read = () => structuredClone(form.getValues());

  function keep(): void {
    const [{ title, isSecret }, { base, attempt, fields }, values] = [latest.current, own, read()];
    const changed = differences(base, values);
    redraw({});
    if (isSecret) return;
    const typed = changed.filter((name) => !isNew || fields.get(name)?.isTyped !== false);
    const earlier = draftOf(id);
    const href = (!own.isShown && earlier?.href) || location.pathname + location.search;
    // An attempt is kept even with nothing typed, since it must not be done twice.
    if (changed.length === 0 && !attempt) dropDraft(id);
    else keepDraft({ id: earlier?.id ?? randomId(), formId: id, title, href, values, base, typed, attempt });
  }

  function set(base: Values, values: Values): void {
    own.base = base;
    for (const name of differences(read(), values)) form.setValue(name, structuredClone(values[name]));
    keep();
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: one form has one id, and `keep` reads the latest of the rest.
  useLayoutEffect(() => {
    const ends = [showForm(id), form.subscribe({ formState: { values: true }, callback: keep })];
    return () => {
      own.isShown = false;
      for (const end of ends) end();
    };
  }, []);

  const stored = keepsEdges ? withEdgesOf(own.base, options.stored) : options.stored;
  const values = read();
  const changed = differences(own.base, values);
  // A new thing's draft stays whole, even if a default such as the project has changed since.
  const follows = !isBusy && !(isNew && changed.length > 0);
  const merged = follows ? merge(own.base, values, stored) : undefined;
  useLayoutEffect(() => {
    if (merged && !isSame(merged.base, own.base)) set(merged.base, merged.values);
  });

  return {
    form,
    own,
    isNew,
    values,
    changed,
    stored,
    read,
    conflicts: merged ? differences(merged.base, stored) : [],
    settle: (name: string, value: unknown) => set({ ...own.base, [name]: stored[name] }, { ...read(), [name]: value }),
    discard(): void {
      own.attempt = undefined;
      form.clearErrors();
      set(stored, stored);
    },
    setAttempt(attempt: string | undefined): void {
      own.attempt = attempt;
      const draft = draftOf(id);
      if (own.isShown) keep();
      else if (draft) keepDraft({ ...draft, attempt });
    },
    /** What was typed while it was on its way stays. */
    finish(sent: Values): void {
      own.attempt = undefined;
      const draft = draftOf(id);
      if (own.isShown && isNew) set(own.base, isSame(read(), sent) ? own.base : read());
      else if (own.isShown) set(sent, read());
      else if (draft && isSame(draft.values, sent)) dropDraft(id);
      else if (draft) keepDraft({ ...draft, attempt: undefined, base: isNew ? draft.base : sent });
    },
  };
}

function withEdgesOf(base: Values, stored: Values): Values {
  const pick = (mine: unknown, theirs: unknown) =>
    typeof mine === 'string' && typeof theirs === 'string' && mine.trim() === theirs.trim() ? mine : theirs;
  return Object.fromEntries(Object.entries(stored).map(([name, value]) => [name, pick(base[name], value)]));
}
