/** The daemon says something every twenty seconds. */
const DEAD_AFTER_MS = 45_000;

/**
 * Opens a stream once the page is in sight. A phone that has slept cannot tell whether its connection still lives, so
 * the stream ends when the page is hidden, the network changes or nothing comes.
 */
export async function readWhileInSight(open: (signal: AbortSignal) => Promise<Response>, outer?: AbortSignal) {
  while (document.hidden)
    await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
  outer?.throwIfAborted();
  const own = new AbortController();
  const [end, { signal }] = [() => own.abort(), own];
  document.addEventListener('visibilitychange', end, { signal });
  addEventListener('online', end, { signal });
  outer?.addEventListener('abort', end, { signal });
  const response = await open(signal).catch((error) => {
    if (signal.aborted) return undefined;
    end();
    throw error;
  });
  const reader = response?.body?.pipeThrough(new TextDecoderStream()).getReader();
  return (async function* () {
    try {
      for (;;) {
        const silence = setTimeout(end, DEAD_AFTER_MS);
        const chunk = await reader?.read().finally(() => clearTimeout(silence));
        if (!chunk || chunk.done) return;
        yield chunk.value;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      end();
    }
  })();
}
