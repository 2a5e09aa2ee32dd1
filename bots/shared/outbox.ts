import { setTimeout as sleep } from 'node:timers/promises';
import { isTransient } from '../../src/core/api/transport.ts';
import { createKeyedLock } from '../../src/lib/async/keyed-lock.ts';
import { createWorker } from '../../src/lib/async/worker.ts';
import { messageOf, Refusal } from '../../src/lib/refusal.ts';
import { plural } from '../../src/lib/text/quantities.ts';
import type { Bot } from './bot.ts';
import { cardDelivery, type Delivery, deliveriesFor, performDelivery } from './deliveries.ts';
import type { Places } from './places.ts';
import { Rejection } from './platform.ts';

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
/** Of events that mean nothing to it, this many may be read again after a restart. */
const CURSOR_STEP = 5000;

/** The messages still to be posted. They are stored with the event cursor, so a crash or an outage loses none. */
export class Outbox {
  private readonly bot: Bot;
  private readonly places: Places;
  private readonly onBacklog: (fault: string | null) => void;
  private readonly owed = new Map<string, Delivery>();
  /** Keys of the deliveries that are sent only if this process dies. */
  private readonly held = new Set<string>();
  private readonly withLock = createKeyedLock();
  private readonly worker = createWorker(
    () => this.deliver(),
    () => {},
  );
  private cursor = 0;
  private storedCursor = 0;
  private pauseMs = FIRST_PAUSE_MS;
  private alarm: NodeJS.Timeout | undefined;
  private retry: NodeJS.Timeout | undefined;
  /** Those that the platform has refused wait for the next retry, and hold nothing else up. */
  private refused = new Map<string, string>();
  /** When those that wait are due. It is worked out again after a restart. */
  private postponed = new WeakMap<Delivery, number>();

  constructor(bot: Bot, places: Places, onBacklog: Outbox['onBacklog']) {
    this.bot = bot;
    this.places = places;
    this.onBacklog = onBacklog;
  }

  /** A bot that is new starts with what waits now, and with none of the past. */
  async open(): Promise<void> {
    const { bot } = this;
    const stored = await bot.recall<{ cursor: number; owed: Delivery[] }>('outbox');
    this.cursor = stored?.cursor ?? (await bot.call('crew.glance', {})).seq;
    const waiting = stored ? [] : (await bot.call('inbox.list', {})).decisions.map(({ id }) => cardDelivery(id));
    for (const delivery of [...(stored?.owed ?? []), ...waiting]) this.owed.set(delivery.key, delivery);
    await this.store();
  }

  async follow(): Promise<void> {
    this.tryAll();
    for await (const events of this.bot.client.events({ after: this.cursor })) {
      const deliveries = events.flatMap(deliveriesFor);
      this.cursor = events.at(-1)?.seq ?? this.cursor;
      if (deliveries.length > 0 || this.cursor - this.storedCursor > CURSOR_STEP) await this.add(...deliveries);
      if (events.some(({ type }) => type === 'config.changed')) this.tryAll();
    }
  }

  async add(...deliveries: Delivery[]): Promise<void> {
    for (const delivery of deliveries) this.owed.set(delivery.key, delivery);
    this.worker.wake();
    await this.store();
  }

  /** Has `delivery` sent only if this process dies before `task` is over. */
  async unlessDone(delivery: Delivery, task: () => Promise<void>): Promise<void> {
    this.held.add(delivery.key);
    await this.add(delivery);
    try {
      await task();
    } finally {
      this.owed.delete(delivery.key);
      this.held.delete(delivery.key);
      await this.store();
    }
  }

  /** Performs a delivery ahead of the others. It is not stored, and its failure is the caller's. */
  async sendNow(delivery: Delivery): Promise<void> {
    await this.perform(delivery);
  }

  tryAll(): void {
    this.postponed = new WeakMap();
    this.refused = new Map();
    this.worker.wake();
  }

  private async deliver(): Promise<void> {
    for (let delivery = this.next(); delivery; delivery = this.next()) {
      // If all are to be tried again meanwhile, this try's outcome must not count.
      const { refused, postponed } = this;
      try {
        const dueAt = await this.perform(delivery);
        if (dueAt !== undefined) postponed.set(delivery, dueAt);
        // If it was added again meanwhile, the newer one is still to be sent.
        else if (this.owed.get(delivery.key) === delivery) this.owed.delete(delivery.key);
        this.pauseMs = FIRST_PAUSE_MS;
      } catch (error) {
        await this.handleFailure(delivery, error, refused);
      }
    }
    await this.store();
    const [fault] = this.refused.values();
    this.onBacklog(fault ? `${plural(this.refused.size, 'message')} cannot be posted: ${fault}` : null);
    clearTimeout(this.retry);
    if (fault) this.retry = setTimeout(() => this.tryAll(), LONGEST_PAUSE_MS);
    this.wakeWhenDue();
  }

  private perform(delivery: Delivery): Promise<number | undefined> {
    return this.withLock('perform', () => performDelivery(this.bot, this.places, delivery));
  }

  private wakeWhenDue(): void {
    clearTimeout(this.alarm);
    const times = this.candidates().flatMap((delivery) => this.postponed.get(delivery) ?? []);
    // A timer stands still while the machine sleeps, so it is never set for long.
    const delayMs = Math.min(LONGEST_PAUSE_MS, Math.min(...times) - Date.now());
    if (times.length > 0) this.alarm = setTimeout(() => this.worker.wake(), delayMs);
  }

  private candidates(): Delivery[] {
    return [...this.owed.values()].filter(({ key }) => !this.held.has(key) && !this.refused.has(key));
  }

  /** A card goes first, since an agent may be waiting for it. */
  private next(): Delivery | undefined {
    const ready = this.candidates().filter((delivery) => (this.postponed.get(delivery) ?? 0) <= Date.now());
    return ready.find(({ type }) => type === 'card') ?? ready[0];
  }

  private async handleFailure({ key }: Delivery, error: unknown, refused: Outbox['refused']): Promise<void> {
    if (error instanceof Rejection && error.reason === 'busy') return sleep(error.retryAfterMs);
    const willPass = !(error instanceof Rejection || error instanceof Refusal) || isTransient(error);
    if (!willPass) return void refused.set(key, messageOf(error));
    this.onBacklog(`${plural(this.owed.size, 'message')} cannot be posted yet: ${messageOf(error)}`);
    await sleep(this.pauseMs);
    this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
    // It may be the delivery itself that fails, so it goes to the back.
    const delivery = this.owed.get(key);
    if (delivery && this.owed.delete(key)) this.owed.set(key, delivery);
  }

  private store(): Promise<void> {
    return this.withLock('store', () => {
      this.storedCursor = this.cursor;
      return this.bot.keep('outbox', { cursor: this.cursor, owed: [...this.owed.values()] });
    });
  }
}

/** What handling a message or a command takes. */
export interface BotParts {
  bot: Bot;
  places: Places;
  outbox: Outbox;
}
