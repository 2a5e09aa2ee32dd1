import { isDisconnected } from '../../../src/core/api/transport.ts';
import type { StreamedEvent } from '../../../src/daemon/events.ts';
import type { Follower, Ui } from '../ui.ts';

const PAGE = 200;
const MOST_HELD = 3 * PAGE;

/** An unbroken stretch of a job's events, which slides over a transcript of any length. */
export class EventWindow implements Follower {
  /** Replaced at every change. Undefined until the first answer. */
  events: StreamedEvent[] | undefined;
  hasEarlier = false;
  hasLater = false;
  /** Whether the reader is at the end, so that old events can make room for new ones. */
  isFollowing = true;
  private readonly ui: Ui;
  private readonly question: { id: string; types: string[] };
  /** While a page is on its way: what the stream has brought meanwhile. */
  private meanwhile: StreamedEvent[] | undefined;
  hasFailed = false;
  private turn = 0;

  constructor(ui: Ui, jobId: string, types: string[]) {
    this.ui = ui;
    this.question = { id: jobId, types };
  }

  take(streamed: StreamedEvent[]): void {
    const { id, types } = this.question;
    const own = streamed.filter(({ jobId, type }) => jobId === id && types.includes(type));
    if (this.meanwhile) this.meanwhile = [...this.meanwhile, ...own];
    else if (this.hasFailed && own.length > 0) this.catchUp();
    else this.append(own);
  }

  catchUp(): void {
    if (this.isFollowing || !this.events) void this.showLatest();
    else Object.assign(this, { hasLater: true, hasFailed: false });
    this.ui.redraw();
  }

  showLatest(): Promise<void> {
    return this.load({}, (page) => ({ events: page, hasEarlier: page.length === PAGE, hasLater: false }));
  }

  showFirst(): Promise<void> {
    return this.load({ after: 0 }, (page) => ({ events: page, hasEarlier: false, hasLater: page.length === PAGE }));
  }

  /** Fetches a page if the events in sight come close to an edge. */
  reach(firstIndex: number, lastIndex: number): void {
    const { events } = this;
    if (!events || this.meanwhile || this.hasFailed) return;
    if (this.hasEarlier && firstIndex < PAGE / 4 && lastIndex < MOST_HELD - PAGE) {
      void this.load({ before: events[0]?.seq }, (page) => ({
        events: [...page, ...events].slice(0, MOST_HELD),
        hasEarlier: page.length === PAGE,
        hasLater: this.hasLater || page.length + events.length > MOST_HELD,
      }));
    } else if (this.hasLater && lastIndex > events.length - PAGE / 4) {
      void this.load({ after: events.at(-1)?.seq ?? 0 }, (page) => ({
        events: [...events, ...page].slice(-MOST_HELD),
        hasEarlier: this.hasEarlier || page.length + events.length > MOST_HELD,
        hasLater: page.length === PAGE,
      }));
    }
  }

  private append(fresh: StreamedEvent[]): void {
    if (!this.events || this.hasLater) return;
    const last = this.events.at(-1)?.seq ?? 0;
    const events = [...this.events, ...fresh.filter(({ seq }) => seq > last).map(withoutInput)];
    if (events.length === this.events.length) return;
    const isOverfull = events.length > MOST_HELD;
    this.events = this.isFollowing ? events.slice(-MOST_HELD) : events.slice(0, MOST_HELD);
    if (isOverfull) this[this.isFollowing ? 'hasEarlier' : 'hasLater'] = true;
    this.ui.redraw();
  }

  /** Of two loads that overlap, the later one counts. */
  private async load(
    stretch: { after?: number; before?: number },
    merge: (page: StreamedEvent[]) => Pick<EventWindow, 'events' | 'hasEarlier' | 'hasLater'>,
  ): Promise<void> {
    const turn = ++this.turn;
    this.meanwhile ??= [];
    try {
      const page = (await this.ui.call('jobs.events', {
        ...this.question,
        ...stretch,
        limit: PAGE,
      })) as StreamedEvent[];
      if (turn === this.turn) Object.assign(this, merge(page.map(withoutInput)), { hasFailed: false });
    } catch (error) {
      // What was missed is unknown, so nothing more is appended until a load succeeds.
      if (turn === this.turn) Object.assign(this, { hasFailed: true, hasLater: true });
      if (!isDisconnected(error)) this.ui.fail(error);
    }
    if (turn !== this.turn) return;
    this.append(this.meanwhile ?? []);
    this.meanwhile = undefined;
    this.ui.redraw();
  }
}

/** A call's input can be a whole file, and its summary and diff say what it was. */
function withoutInput(event: StreamedEvent): StreamedEvent {
  return event.type === 'tool.called' ? { ...event, input: undefined } : event;
}
