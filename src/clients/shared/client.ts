// The API client of every surface. It takes only types from the daemon, so it loads fast and runs in a browser too.
import type { z } from 'zod';
import type { StreamedEvent } from '../../daemon/events.ts';
import type { Operations } from '../../daemon/operations.ts';

export type { StreamedEvent };
export type Name = keyof Operations;
export type Input<Operation extends Name> = z.input<Operations[Operation]['input']>;
export type Output<Operation extends Name> = z.output<Operations[Operation]['output']>;

/** How a client reaches the daemon: by its socket, or from a browser. */
export interface Transport {
  /** Gives the answer as JSON, or throws the daemon's refusal. */
  post(name: string, input: unknown, options?: { release?: string; key?: string }): Promise<string>;
  stream(path: string, signal?: AbortSignal): Promise<AsyncIterable<string>>;
  /** Whether the daemon may be back in a moment. */
  isTransient(error: unknown): boolean;
  retryMs: number;
}

export interface FollowOptions {
  /** With none, every connection starts at the present. */
  after?: number;
  jobId?: string;
  /** Types to leave out. */
  skip?: string[];
  /** With false, it ends once it has caught up. */
  follow?: boolean;
  signal?: AbortSignal;
  onAway?(): void;
  /** At every connection, the first one too. */
  onOpen?(): void;
}

export class Client {
  private readonly transport: Transport;

  constructor(transport: Transport) {
    this.transport = transport;
  }

  call = async <Operation extends Name>(name: Operation, input: Input<Operation>): Promise<Output<Operation>> =>
    JSON.parse(await this.transport.post(name, input));

  /** A daemon that is older than `release` refuses, having done nothing. */
  callForText<Operation extends Name>(name: Operation, input: Input<Operation>, release?: string): Promise<string> {
    return this.transport.post(name, input, { release });
  }

  /** The daemon does it once, however often it is called with this key. */
  async callWithKey<Operation extends Name>(
    name: Operation,
    input: Input<Operation>,
    key: string,
  ): Promise<Output<Operation>> {
    return JSON.parse(await this.transport.post(name, input, { key }));
  }

  /** Events in batches, in order and each once, across any number of restarts of the daemon. */
  async *events({
    after,
    jobId,
    skip,
    follow = true,
    signal,
    onAway,
    onOpen,
  }: FollowOptions): AsyncGenerator<StreamedEvent[]> {
    const { transport } = this;
    for (let isAway = false; ; ) {
      try {
        const query = Object.entries({ after, jobId, skip, follow }).filter(([, value]) => value !== undefined);
        const stream = await transport.stream(`events?${query.map((pair) => pair.join('=')).join('&')}`, signal);
        isAway = false;
        onOpen?.();
        for await (const batch of eventsIn(stream)) {
          if (after !== undefined) after = batch.at(-1)?.seq;
          yield batch;
        }
        if (!follow) return;
      } catch (error) {
        if (!transport.isTransient(error) || signal?.aborted || !follow) throw error;
        if (!isAway) onAway?.();
        isAway = true;
      }
      await new Promise((resolve) => setTimeout(resolve, transport.retryMs));
      signal?.throwIfAborted();
    }
  }
}

async function* eventsIn(stream: AsyncIterable<string>): AsyncGenerator<StreamedEvent[]> {
  let rest = '';
  for await (const text of stream) {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    const batch = lines.flatMap((line) => (line.startsWith('data: ') ? JSON.parse(line.slice(6)) : []));
    if (batch.length > 0) yield batch;
  }
}
