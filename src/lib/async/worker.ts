const RETRY_MS = 1000;

export interface Worker<Key> {
  wake(key: Key): void;
  /** Takes no more wake-ups, and resolves when the passes in progress are over. */
  stop(): Promise<void>;
}

/**
 * Runs `pass` whenever it is woken, never twice at once for one key. Wake-ups during a pass become one more pass, and
 * a pass that throws is tried again. A pass must read what is due from the database, not from whoever woke it.
 */
export function createWorker<Key = void>(
  pass: (key: Key) => Promise<void>,
  onError: (error: unknown) => void,
): Worker<Key> {
  const due = new Set<Key>();
  const active = new Map<Key, Promise<void>>();
  let stopped = false;

  async function drain(key: Key): Promise<void> {
    await undefined; // Lets wake-ups from the same tick join this pass.
    while (!stopped && due.delete(key)) {
      try {
        await pass(key);
      } catch (error) {
        onError(error);
        setTimeout(() => wake(key), RETRY_MS).unref();
        break;
      }
    }
    active.delete(key);
  }

  function wake(key: Key): void {
    due.add(key);
    if (!stopped && !active.has(key)) active.set(key, drain(key));
  }

  return {
    wake,
    async stop() {
      stopped = true;
      await Promise.all(active.values());
    },
  };
}
