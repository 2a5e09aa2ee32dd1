import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import type { Operations, StreamedEvent } from '../../daemon/operations.ts';
import { createLineSplitter } from '../../lib/text/lines.ts';
import type { Home } from '../../system/home/paths.ts';
import { type Address, isTransient, openStream, postForText } from './transport.ts';

const RECONNECT_MS = 200;

export type { StreamedEvent };
export type Input<Name extends keyof Operations> = z.input<Operations[Name]['input']>;
export type Output<Name extends keyof Operations> = z.output<Operations[Name]['output']>;

export interface FollowOptions {
  after: number;
  jobId?: string;
  /** With false, it ends once it has caught up. */
  follow?: boolean;
  signal?: AbortSignal;
  onAway?(): void;
  onBack?(): void;
}

/** A person's way into the daemon. It takes only types from the API, so it loads fast. */
export class Client {
  private readonly home: Home;
  private readonly surface: string;

  private readonly name: string | undefined;

  constructor(home: Home, surface: string, name?: string) {
    this.name = name;
    this.home = home;
    this.surface = surface;
  }

  async call<Name extends keyof Operations>(name: Name, input: Input<Name>): Promise<Output<Name>> {
    return JSON.parse(await this.callForText(name, input));
  }

  async callForText<Name extends keyof Operations>(name: Name, input: Input<Name>, release?: string): Promise<string> {
    return postForText({ ...this.address(), release }, name, input);
  }

  /** Events in batches, in order and each once, across any number of restarts of the daemon. */
  async *events({
    after,
    jobId,
    follow = true,
    signal,
    onAway,
    onBack,
  }: FollowOptions): AsyncGenerator<StreamedEvent[]> {
    let cursor = after;
    for (let wasConnected = true; ; await sleep(RECONNECT_MS, undefined, { signal })) {
      const batch: StreamedEvent[] = [];
      const lines = createLineSplitter((line) => line.startsWith('data: ') && batch.push(JSON.parse(line.slice(6))));
      try {
        const path = `/api/events?after=${cursor}&follow=${follow}${jobId ? `&jobId=${jobId}` : ''}`;
        const response = await openStream(this.address(), path, signal);
        if (!wasConnected) onBack?.();
        wasConnected = true;
        for await (const chunk of response) {
          lines.push(chunk);
          cursor = batch.at(-1)?.seq ?? cursor;
          if (batch.length > 0) yield batch.splice(0);
        }
        if (!follow) return;
      } catch (error) {
        if (!isTransient(error) || signal?.aborted || !follow) throw error;
        if (wasConnected) onAway?.();
        wasConnected = false;
      }
    }
  }

  private address(): Address {
    return {
      socket: this.home.apiSocket,
      token: readFileSync(this.home.token, 'utf8').replace(/[^!-~]/g, ''),
      surface: this.surface,
      name: this.name,
    };
  }
}
