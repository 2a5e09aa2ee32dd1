import { createWorker } from '../lib/async/worker.ts';
import { messageOf } from '../lib/refusal.ts';
import type { EventRow } from '../system/db/store.ts';
import type { Context, Stoppable } from './context.ts';

interface BackgroundTask {
  name: string;
  /** Never runs twice at once. If it throws, that is logged and it is tried again. */
  pass(): Promise<void>;
  wakesOn?(event: EventRow): unknown;
  everyMs?: number;
}

/** Runs a pass now, after the events that it asks for, and at its interval. */
export function startBackgroundTask(
  { store, log }: Context,
  { name, pass, wakesOn, everyMs }: BackgroundTask,
): Stoppable & { wake(): void } {
  const { wake, stop } = createWorker(pass, (error) =>
    log.error({ error: messageOf(error) }, `${name}: will try again`),
  );
  const unlisten = wakesOn && store.listen((events) => events.some(wakesOn) && wake());
  const timer = everyMs ? setInterval(() => wake(), everyMs) : undefined;
  wake();
  return {
    wake,
    stop() {
      unlisten?.();
      clearInterval(timer);
      return stop();
    },
  };
}
