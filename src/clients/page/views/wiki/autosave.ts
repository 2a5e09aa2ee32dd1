import { useEffect, useRef, useState } from 'react';
import { AWAY, call, type Page } from '../../data/api.ts';

const PAUSE_MS = 1200;

interface Draft {
  base: number | null;
  title: string;
  text: string;
}

/** Saves after each pause in the typing. Until then the text is in the browser's storage, with the revision that it started from. */
export function useAutosave({ id, revision, title, text }: Page) {
  const key = `wiki ${id}`;
  const [draft, setDraft] = useState<Draft>(
    () => JSON.parse(localStorage.getItem(key) ?? 'null') ?? { base: revision, title, text },
  );
  const [status, setStatus] = useState<{ isSaved?: boolean; fault?: string; theirs?: Page }>({
    isSaved: !localStorage.getItem(key),
  });
  const work = useRef({ draft, isDirty: !status.isSaved, isBusy: false, isHalted: false, timer: 0 }).current;

  function saveSoon(): void {
    clearTimeout(work.timer);
    work.timer = window.setTimeout(save, PAUSE_MS);
  }

  function change(changes: Partial<Draft>): void {
    work.draft = { ...work.draft, ...changes };
    work.isDirty = true;
    setDraft(work.draft);
    localStorage.setItem(key, JSON.stringify(work.draft));
    if (work.isHalted) return;
    setStatus({});
    saveSoon();
  }

  async function save(): Promise<void> {
    if (work.isHalted || !work.isDirty) return;
    if (work.isBusy) return saveSoon();
    const sent = work.draft;
    work.isBusy = true;
    try {
      const saved = await call('wiki.save', { page: id, ...sent });
      if (work.draft !== sent) return change({ base: saved.revision });
      work.draft = { ...sent, base: saved.revision };
      work.isDirty = false;
      // Another tab may have put its own text there.
      if (localStorage.getItem(key) === JSON.stringify(sent)) localStorage.removeItem(key);
      setStatus({ isSaved: true });
    } catch (error) {
      const { message } = error as Error;
      const now = await call('wiki.get', { page: id }).catch(() => undefined);
      work.isHalted = now !== undefined && now.revision !== sent.base;
      setStatus(work.isHalted ? { theirs: now } : { fault: message });
      if (message === AWAY) saveSoon();
    } finally {
      work.isBusy = false;
    }
  }

  /** The person's answer to two versions. */
  function settle(theirs: Page, changes: Partial<Draft>): void {
    work.isHalted = false;
    change({ ...changes, base: theirs.revision });
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: what was left unsaved goes first, and what is typed last goes on leaving.
  useEffect(() => {
    void save();
    return () => void save();
  }, []);
  return { draft, ...status, change, settle };
}
