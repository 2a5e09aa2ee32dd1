import type { StreamedEvent } from '../../src/clients/shared/client.ts';
import type { Follower } from './ui.ts';

/** Twenty agents can print far faster than anyone reads. */
const SHORTEST_FRAME_MS = 33;

/** Decides when to draw, and knows whose data is on screen. */
export class Frames {
  private readonly draw: () => void;
  private onScreen = new Set<Follower>();
  private drawing = new Set<Follower>();
  private next: { at: number; timer: NodeJS.Timeout } | undefined;
  private drawnAt = 0;

  constructor(draw: () => void) {
    this.draw = draw;
  }

  now(): void {
    clearTimeout(this.next?.timer);
    this.next = undefined;
    this.drawing = new Set();
    this.draw();
    const before = this.onScreen;
    this.onScreen = this.drawing;
    for (const follower of this.onScreen) if (!before.has(follower)) follower.catchUp();
    this.drawnAt = performance.now();
  }

  /** Of several requests the earliest counts. A frame that needs a later one asks again. */
  soon(afterMs = 0): void {
    const at = Math.max(performance.now() + afterMs, this.drawnAt + SHORTEST_FRAME_MS);
    if (this.next && this.next.at <= at) return;
    clearTimeout(this.next?.timer);
    this.next = { at, timer: setTimeout(() => this.now(), at - performance.now()) };
  }

  follow(follower: Follower): void {
    this.drawing.add(follower);
  }

  take(events: StreamedEvent[]): void {
    for (const follower of this.onScreen) follower.take(events);
  }

  catchUp(): void {
    for (const follower of this.onScreen) follower.catchUp();
  }
}
