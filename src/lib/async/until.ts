import { setTimeout as sleep } from 'node:timers/promises';

/** Polls something that cannot notify, such as another process's exit. False if the time ran out first. */
export async function until(condition: () => boolean | Promise<boolean>, timeoutMs: number): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  while (!(await condition())) {
    if (performance.now() >= deadline) return false;
    await sleep(20);
  }
  return true;
}
