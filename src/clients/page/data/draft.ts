import { useState } from 'react';

const LONGEST_KEPT = 100_000;

/** A text that is being written. It outlasts its view and a reload, until it is set back to `initial`. */
export function useDraft(purpose: string, initial = '') {
  const key = `draft ${purpose}`;
  const [text, setText] = useState(() => localStorage.getItem(key) ?? initial);
  function write(typed: string): void {
    setText(typed);
    if (typed !== initial && typed.length < LONGEST_KEPT) localStorage.setItem(key, typed);
    else localStorage.removeItem(key);
  }
  /** Unless more was typed while it was on its way. */
  const forgetSent = () => (localStorage.getItem(key) ?? text) === text && write(initial);
  return { text, write, forgetSent, drop: () => localStorage.removeItem(key) };
}
