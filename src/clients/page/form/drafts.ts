// What was typed and not sent. Each tab has its own drafts, in its session storage. A copy in local storage lets the
// next tab take up those of a tab that was closed.
import { useSyncExternalStore } from 'react';
import { randomId } from '../data/send.ts';

export type Values = Record<string, unknown>;

export interface Draft {
  formId: string;
  title: string;
  href: string;
  values: Values;
  /** The stored values that it began from. */
  base: Values;
  /** The fields whose loss would matter. */
  typed: string[];
  /** The daemon does each attempt once. */
  attempt: string;
  /** A try to send it has had no answer. */
  wasSent?: boolean;
  staysInTab: boolean;
  /** The load of a tab that has stored it. */
  tab?: string;
}

const PREFIX = 'unsent ';
const THIS_TAB = randomId();
/** Storing such a text at every key would slow the typing, so it is stored at intervals, and on leaving. */
const LONG_TEXT = 50_000;
const LONG_TEXT_MS = 1000;

const drafts = new Map(readAll(sessionStorage).map((draft): [string, Draft] => [draft.formId, draft]));
/** Drafts that the browser had no room for. */
const inMemoryOnly = new Set<string>();
const unstored = new Set<string>();
const shownForms = new Set<string>();
const listeners = new Set<() => void>();
let version = 0;

export const draftOf = (formId: string) => drafts.get(formId);
export const outlastsReload = (formId: string) => !inMemoryOnly.has(formId);

export function keepDraft(draft: Draft): void {
  drafts.set(draft.formId, draft);
  const isLong = Object.values(draft.values).some((value) => typeof value === 'string' && value.length > LONG_TEXT);
  if (!isLong) store(draft);
  else if (unstored.size === 0) setTimeout(storeLongDrafts, LONG_TEXT_MS);
  if (isLong) unstored.add(draft.formId);
  announce();
}

function storeLongDrafts(): void {
  for (const draft of drafts.values()) if (unstored.has(draft.formId)) store(draft);
  unstored.clear();
  announce();
}

function store(draft: Draft): void {
  const json = JSON.stringify({ ...draft, tab: THIS_TAB });
  if (write(sessionStorage, draft.formId, json)) inMemoryOnly.delete(draft.formId);
  else inMemoryOnly.add(draft.formId);
  if (!draft.staysInTab) write(localStorage, `${THIS_TAB} ${draft.formId}`, json);
}

export function dropDraft(formId: string): void {
  if (!drafts.delete(formId)) return;
  inMemoryOnly.delete(formId);
  sessionStorage.removeItem(PREFIX + formId);
  localStorage.removeItem(`${PREFIX}${THIS_TAB} ${formId}`);
  announce();
}

/** Removes this tab's drafts, and the copies that a later tab would take up. */
export function dropAllDrafts(): void {
  for (const formId of [...drafts.keys()]) dropDraft(formId);
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
}

/** Notes that a form is on screen, until the function that it gives is called. */
export function showForm(formId: string): () => void {
  shownForms.add(formId);
  announce();
  return () => {
    shownForms.delete(formId);
    announce();
  };
}

/** This tab's drafts of the forms whose ids begin so. */
export function useDrafts(prefix = ''): Draft[] {
  useSyncExternalStore(subscribe, () => version);
  return [...drafts.values()].filter(({ formId }) => formId.startsWith(prefix));
}

export function useHasDraft(formId: string): boolean {
  return useSyncExternalStore(subscribe, () => drafts.has(formId));
}

export function useDraftsOutOfSight(): Draft[] {
  return useDrafts().filter(({ formId, typed }) => typed.length > 0 && !shownForms.has(formId));
}

/** Call it once, before any form is drawn. It gives the drafts of all tabs. */
export async function takeUpDrafts(): Promise<Draft[]> {
  addEventListener('visibilitychange', storeLongDrafts);
  addEventListener('beforeunload', (event) => {
    storeLongDrafts();
    if (inMemoryOnly.size > 0) event.preventDefault();
  });
  // A tab holds a lock while it is open. Over plain HTTP there are none, so every other tab counts as closed.
  void navigator.locks?.request(THIS_TAB, () => new Promise(() => {}));
  const copies = readAll(localStorage);
  const held = copies.length > 0 ? (await navigator.locks?.query())?.held : [];
  for (const copy of copies) {
    const own = drafts.get(copy.formId) ?? copy;
    // Another closed tab's draft of the same form waits for a later tab.
    if (held?.some(({ name }) => name === copy.tab) || own.tab !== copy.tab) continue;
    drafts.set(copy.formId, own);
    localStorage.removeItem(`${PREFIX}${copy.tab} ${copy.formId}`);
  }
  for (const draft of drafts.values()) store(draft);
  return [...copies, ...drafts.values()];
}

function readAll(storage: Storage): Draft[] {
  return Object.keys(storage).flatMap((key) =>
    key.startsWith(PREFIX) ? JSON.parse(storage.getItem(key) ?? '[]') : [],
  );
}

/** False if there is no room. The earlier text then stays. */
function write(storage: Storage, name: string, json: string): boolean {
  try {
    storage.setItem(PREFIX + name, json);
    return true;
  } catch {
    return false;
  }
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function announce(): void {
  version += 1;
  for (const listener of listeners) listener();
}
