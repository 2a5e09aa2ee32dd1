import { useEffect } from 'react';
import { oneLine } from '../../../../lib/text/visible.ts';
import { useParameter } from '../../data/url.ts';

/** Keeps the diff's file that the address names at the top while those above it load, until the reader takes over. */
export function useOpenAtFile(): void {
  const [path] = useParameter('file');
  useEffect(() => {
    if (!path) return;
    const show = () =>
      document.querySelector(`.diff .file[aria-label="${CSS.escape(oneLine(path))}"]`)?.scrollIntoView();
    const observer = new ResizeObserver(show);
    observer.observe(document.body);
    const end = new AbortController();
    end.signal.addEventListener('abort', () => observer.disconnect());
    for (const type of ['pointerdown', 'wheel', 'keydown'])
      addEventListener(type, () => end.abort(), { signal: end.signal });
    return () => end.abort();
  }, [path]);
}
