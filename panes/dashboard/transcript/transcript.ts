import { resultsIn, TRANSCRIPT_TYPES } from '../../../src/clients/shared/transcript.ts';
import type { StreamedEvent } from '../../../src/daemon/events.ts';
import { KEYS } from '../keys.ts';
import { memoizeLast } from '../parts/memoize.ts';
import { motions } from '../parts/navigation.ts';
import { Viewport } from '../parts/viewport.ts';
import { fill, notice } from '../text/layout.ts';
import { addTarget, type Line, type Size, span, textOf } from '../text/line.ts';
import type { Action, Ui } from '../ui.ts';
import { type DrawOptions, drawEntry } from './entries.ts';
import { EventWindow } from './window.ts';

/** A job's events as they come, to scroll through and unfold. */
export class Transcript {
  private readonly ui: Ui;
  private readonly window: EventWindow;
  private readonly viewport = new Viewport({ followsEnd: true });
  private isUnfolded = false;
  /** By sequence number: those that a click has made the exception. */
  private readonly toggled = new Set<number>();
  /** Only what the last frame needed, since laid-out text is many times its size. */
  private laidOut = new Map<StreamedEvent, { options: DrawOptions; lines: Line[] }>();
  /** The event at the top of the last frame. The window slides, so an index would not do. */
  private anchor: number | undefined;
  private inSight: Line[] = [];
  private readonly resultsIn = memoizeLast(resultsIn);

  constructor(ui: Ui, jobId: string) {
    this.ui = ui;
    this.window = new EventWindow(ui, jobId, TRANSCRIPT_TYPES);
  }

  draw(size: Size): Line[] {
    const { window, viewport } = this;
    this.ui.follow(window);
    const { events } = window;
    if (!events?.length) return fill(notice(events ? 'Nothing has been said yet.' : '', size), size);

    const before = this.laidOut;
    this.laidOut = new Map();
    const linesOf = (index: number) => this.layOut(events[index] as StreamedEvent, events, size.width, before);
    const { anchor } = this;
    if (anchor !== undefined)
      viewport.index = Math.max(
        0,
        events.findLastIndex(({ seq }) => seq <= anchor),
      );
    this.inSight = viewport.draw({ count: events.length, linesOf }, size.height);
    this.anchor = events[viewport.index]?.seq;
    viewport.isAtEnd &&= !window.hasLater || window.hasFailed;
    window.isFollowing = viewport.isAtEnd;
    window.reach(viewport.index, viewport.lastIndex);
    return fill(this.inSight, size, { wheel: (lines) => this.scroll(lines) });
  }

  /** A hint to show in a border while it does not follow the end. */
  position(): Line {
    return this.window.isFollowing ? [] : [span('↓ G to follow', 'warn')];
  }

  actions(): Action[] {
    const lastSaid = () =>
      this.window.events?.findLast(
        (event): event is StreamedEvent & { type: 'message' } => event.type === 'message' && event.role !== 'user',
      );
    return [
      ...motions((lines) => this.scroll(lines), Math.max(1, this.viewport.height - 1)),
      {
        keys: KEYS.fold,
        label: 'Unfold or fold tool calls',
        hint: this.isUnfolded ? 'fold' : 'unfold',
        run: () => this.toggleAll(),
      },
      {
        keys: KEYS.copy,
        label: 'Copy the text in sight',
        run: () => this.ui.copy(this.inSight.map((line) => textOf(line).trimEnd()).join('\n'), 'the text in sight'),
      },
      {
        keys: KEYS.copyLastMessage,
        label: "Copy the agent's last message",
        run: () => this.ui.copy(lastSaid()?.text ?? '', 'its last message'),
      },
    ];
  }

  private async scroll(lines: number): Promise<void> {
    const { window } = this;
    if (!Number.isFinite(lines)) {
      window.isFollowing = lines > 0;
      if (lines > 0 && window.hasLater) await window.showLatest();
      if (lines < 0 && window.hasEarlier) await window.showFirst();
      this.anchor = undefined;
    }
    this.viewport.scroll(lines);
  }

  private toggleAll(): void {
    this.isUnfolded = !this.isUnfolded;
    this.toggled.clear();
  }

  private layOut(event: StreamedEvent, events: StreamedEvent[], width: number, before: Transcript['laidOut']): Line[] {
    const result = this.resultsIn(events)(event);
    const options = { width, result, isUnfolded: this.isUnfolded !== this.toggled.has(event.seq) };
    const known = this.laidOut.get(event) ?? before.get(event);
    const isFresh =
      known?.options.width === width &&
      known.options.result === result &&
      known.options.isUnfolded === options.isUnfolded;
    const target = { press: () => this.toggled.delete(event.seq) || this.toggled.add(event.seq) };
    const lines = isFresh ? known.lines : drawEntry(event, options).map((line) => addTarget(line, target));
    this.laidOut.set(event, { options, lines });
    return lines;
  }
}
