import { useEffect, useState } from 'react';
import { useSearchParams } from 'wouter';
import { useParameter } from './url.ts';

/**
 * The text of a search box, which is part of the address. A link to the same view that names no search, such as the
 * navigation's, brings back this tab's last one together with its project.
 */
export function useSearchText(name: string): [string, (text: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  const [text = '', setText] = useParameter(name);
  const [key] = useState(`search ${location.pathname}`);
  // biome-ignore lint/correctness/useExhaustiveDependencies: only on arrival, since later an empty box is the person's doing.
  useEffect(() => {
    const last = new URLSearchParams(sessionStorage.getItem(key) ?? '');
    const isSameList = [...parameters].every(([other, value]) => last.get(other) === value);
    if (!text && last.has(name) && isSameList) setParameters(last, { replace: true });
  }, []);
  useEffect(() => {
    if (text) sessionStorage.setItem(key, String(parameters));
  }, [key, text, parameters]);
  function type(typed: string): void {
    if (!typed) sessionStorage.removeItem(key);
    setText(typed);
  }
  return [text, type];
}

/** The text, once typing has paused. */
export function useAfterPause(text: string, pauseMs = 300): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), pauseMs);
    return () => clearTimeout(timer);
  }, [text, pauseMs]);
  return text && settled;
}
