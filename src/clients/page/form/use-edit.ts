import { useLayoutEffect, useRef, useState } from 'react';
import { useForm } from 'react-hook-form';
import { randomId } from '../data/send.ts';
import { type Draft, draftOf, dropDraft, keepDraft, showForm, type Values } from './drafts.ts';
import type { FieldInfo } from './field.ts';
import { differences, isSame, merge } from './merge.ts';

interface Options {
  id: string;
  title: string;
  /** What is stored now, or the blank values of a new thing. */
  stored: Values;
  isNew: boolean;
  keeps: 'nothing' | 'in-tab' | undefined;
  /** While its own save is on its way, what is stored may be from before it. */
  isBusy: boolean;
  autosave: 'pause' | 'leave' | undefined;
}

export type Edit = ReturnType<typeof useEdit>;

/** A form's values: taken up from its draft, kept as its draft, and merged with what is stored. */
export function useEdit(options: Options) {
  const { id, isNew, isBusy, autosave } = options;
  const [first] = useState(() => draftFor(id, options.stored));
  const [own] = useState(() => ({
    base: first?.base ?? options.stored,
    typed: first?.typed ?? [],
    /** Every try to send this draft has the same one, in a copy of its tab too. */
    attempt: first?.attempt ?? randomId(),
    wasSent: first?.wasSent,
    /** What was stored before its last save, for as long as nothing newer could be read. */
    outdated: undefined as Values | undefined,
    fields: new Map<string, FieldInfo>(),
    isShown: true,
  }));
  const latest = useRef(options);
  latest.current = options;
  const form = useForm<Values>({ defaultValues: first?.values ?? options.stored, shouldFocusError: !autosave });
  const [, redraw] = useState({});
  const read = () => structuredClone(form.getValues());
  const endAttempt = () => Object.assign(own, { attempt: randomId(), wasSent: undefined });

  function keep(): void {
    const [{ title, keeps }, values, earlier] = [latest.current, read(), draftOf(id)];
    const changed = differences(own.base, values);
    // A form that is gone has no fields left to ask.
    if (own.isShown) own.typed = changed.filter((name) => !isNew || own.fields.get(name)?.isTyped !== false);
    // The same words, typed anew, are a new message.
    if (isNew && changed.length === 0 && earlier) endAttempt();
    redraw({});
    const { base, typed, attempt, wasSent } = own;
    const href = (!own.isShown && earlier?.href) || location.pathname + location.search;
    if (changed.length === 0 || keeps === 'nothing') dropDraft(id);
    else keepDraft({ formId: id, title, href, values, base, typed, attempt, wasSent, staysInTab: keeps === 'in-tab' });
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

  // The daemon trims some texts, which must not take away the space that was just typed.
  const stored = autosave === 'pause' ? withEdgesOf(own.base, options.stored) : options.stored;
  if (!isSame(own.outdated, options.stored)) own.outdated = undefined;
  const values = read();
  // Once something is typed, a new thing's draft stays whole, even if a default such as the project has changed since.
  const follows = !isBusy && !own.outdated && !(isNew && own.typed.length > 0);
  const merged = follows ? merge(own.base, values, stored) : undefined;
  useLayoutEffect(() => {
    if (merged && !isSame(merged.base, own.base)) set(merged.base, merged.values);
  });

  /** A form of the same id may have been drawn since this one went. Its draft is then not this one's to change. */
  const isOwnDraft = () => own.isShown || isSame(draftOf(id)?.values, read());
  return {
    form,
    own,
    isNew,
    values,
    changed: differences(own.base, values),
    stored,
    read,
    conflicts: merged && !isNew ? differences(merged.base, stored) : [],
    settle: (name: string, value: unknown) => set({ ...own.base, [name]: stored[name] }, { ...read(), [name]: value }),
    discard(): void {
      endAttempt();
      form.clearErrors();
      set(stored, stored);
    },
    /** `isOver` says that the next try is to be done even if this one was. */
    noteTry({ wasSent, isOver }: { wasSent: boolean; isOver?: boolean }): void {
      Object.assign(isOver ? endAttempt() : own, { wasSent });
      if (isOwnDraft()) keep();
    },
    /** What was typed while it was on its way stays. */
    finish(sent: Values): void {
      endAttempt();
      if (isOwnDraft()) set(isNew ? own.base : sent, isNew ? typedSince(sent, read(), own) : read());
    },
    keepSaved: () => Object.assign(own, { outdated: latest.current.stored }),
  };
}

/** A draft may be from a release whose form had other fields. */
function draftFor(id: string, stored: Values): Draft | undefined {
  const draft = draftOf(id);
  if (!draft) return undefined;
  const known = [...Object.keys(stored), ...draft.typed];
  const fit = (values: Values) => ({
    ...stored,
    ...Object.fromEntries(Object.entries(values).filter(([name]) => known.includes(name))),
  });
  return { ...draft, values: fit(draft.values), base: fit(draft.base) };
}

/** What a new thing's form is left with once `sent` has gone: nothing, or what was added meanwhile, with the same choices. */
function typedSince(sent: Values, now: Values, { base, typed }: { base: Values; typed: string[] }): Values {
  function rest(name: string): unknown {
    const [before, value] = [sent[name], now[name]];
    if (isSame(before, value)) return base[name];
    if (typeof value === 'string' && value.startsWith(String(before)))
      return value.slice(String(before).length).trimStart();
    return Array.isArray(value) && Array.isArray(before)
      ? value.filter((one) => !before.some((old) => isSame(old, one)))
      : value;
  }
  const left = Object.fromEntries(typed.map((name) => [name, rest(name)]));
  return isSame({ ...base, ...left }, base) ? base : { ...now, ...left };
}

function withEdgesOf(base: Values, stored: Values): Values {
  const pick = (mine: unknown, theirs: unknown) =>
    typeof mine === 'string' && typeof theirs === 'string' && mine.trim() === theirs.trim() ? mine : theirs;
  return Object.fromEntries(Object.entries(stored).map(([name, value]) => [name, pick(base[name], value)]));
}
