import type { Press } from './terminal/input.ts';

/** Outside a dialog, an action that takes longer goes on in the background. */
const LONGEST_WAIT_MS = 1000;

/**
 * Holds the keys that come while the last one's action waits for the daemon. They are meant for what that action leads
 * to, such as the next dialog.
 */
export class TypeAhead {
  private readonly replay: (press: Press, hasFailed: boolean) => void;
  private held: Press[] = [];
  private awaited: { key: string; timer?: NodeJS.Timeout } | undefined;

  constructor(replay: (press: Press, hasFailed: boolean) => void) {
    this.replay = replay;
  }

  get count(): number {
    return this.held.length;
  }

  waitFor(action: Promise<unknown>, key: string, isInDialog: boolean): void {
    const awaited = { key, timer: isInDialog ? undefined : setTimeout(() => end(false), LONGEST_WAIT_MS) };
    const end = (hasFailed: boolean) => this.awaited === awaited && this.release(hasFailed);
    this.awaited = awaited;
    action.then(
      () => end(false),
      () => end(true),
    );
  }

  /** Whether the key has to wait. An Enter that only repeats the last one is dropped. */
  hold(press: Press): boolean {
    if (!this.awaited) return false;
    const isRepeat = this.held.length === 0 && press.name === 'enter' && this.awaited.key === 'enter';
    // Nobody has seen what it will reach, so it must not agree to anything.
    if (!isRepeat) this.held.push({ ...press, isBurst: true });
    return true;
  }

  /** For when the action has led somewhere, though it is not over. */
  releaseSoon(): void {
    const { awaited } = this;
    if (awaited) setImmediate(() => this.awaited === awaited && this.release(false));
  }

  release(hasFailed: boolean): void {
    clearTimeout(this.awaited?.timer);
    this.awaited = undefined;
    for (const press of this.held.splice(0)) this.replay(press, hasFailed);
  }
}
