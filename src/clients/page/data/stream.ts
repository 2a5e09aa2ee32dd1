import { request, type StreamedEvent } from './api.ts';

const RETRY_MS = 1000;
/** The daemon says something every twenty seconds. */
const DEAD_AFTER_MS = 45_000;

interface Listener {
  onEvents(events: StreamedEvent[]): void;
  onLink?(isUp: boolean): void;
}

/**
 * Follows the event stream while the page is in sight, until `signal` fires. A phone that has slept cannot tell whether
 * its connection still lives, so it makes a new one at every waking.
 */
export function follow(query: () => string, { onEvents, onLink }: Listener, signal: AbortSignal): void {
  let current = new AbortController();

  async function read(own: AbortSignal): Promise<void> {
    const { body } = await request(`events?${query()}`, { signal: own });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    onLink?.(true);
    for (let rest = ''; ; ) {
      const silence = setTimeout(connect, DEAD_AFTER_MS);
      const chunk = await reader?.read().finally(() => clearTimeout(silence));
      if (!chunk || chunk.done || own.aborted) return;
      const lines = (rest + chunk.value).split('\n');
      rest = lines.pop() ?? '';
      const events = lines.flatMap((line) => (line.startsWith('data: ') ? JSON.parse(line.slice(6)) : []));
      if (events.length > 0) onEvents(events);
    }
  }

  async function connect(): Promise<void> {
    current.abort();
    current = new AbortController();
    const own = current.signal;
    while (!own.aborted && !signal.aborted && !document.hidden) {
      await read(own).catch(() => {});
      if (own.aborted) return;
      onLink?.(false);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  document.addEventListener('visibilitychange', connect, { signal });
  addEventListener('online', connect, { signal });
  signal.addEventListener('abort', () => current.abort());
  void connect();
}
