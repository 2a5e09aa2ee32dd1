import { openSync, readSync } from 'node:fs';
import type { Command } from '../../src/core/runs/protocol.ts';
import { createLineSplitter, parseObject } from '../../src/lib/text/lines.ts';
import type { Recorder } from './journal.ts';

/** The daemon's commands, each applied and acknowledged once however often it was written. */
export class Inbox {
  private readonly descriptor: number;
  private readonly record: Recorder;
  private readonly seen = new Set<string>();
  private readonly lines = createLineSplitter((line) => this.take(line));
  private pending: Command[] = [];

  constructor(file: string, record: Recorder) {
    this.descriptor = openSync(file, 'a+', 0o600);
    this.record = record;
  }

  /** Offers every command not yet applied. One that `apply` turns down is offered again the next time. */
  deliver(apply: (command: Command) => boolean): void {
    for (let chunk = this.readChunk(); chunk.length > 0; chunk = this.readChunk()) this.lines.push(chunk);
    this.pending = this.pending.filter((command) => {
      if (!apply(command)) return true;
      this.record({ type: 'command.applied', commandId: command.id });
      return false;
    });
  }

  private readChunk(): Buffer {
    const buffer = Buffer.allocUnsafe(16 * 1024);
    return buffer.subarray(0, readSync(this.descriptor, buffer));
  }

  private take(line: string): void {
    // A daemon that was killed while writing leaves half a line; its successor writes the whole one.
    const command = parseObject(line) as Command | undefined;
    if (!command || this.seen.has(command.id)) return;
    this.seen.add(command.id);
    this.pending.push(command);
  }
}
