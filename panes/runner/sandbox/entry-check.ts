import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentEvent } from '../../../src/engines/contract.ts';
import type { RunSandbox } from './run-sandbox.ts';

/** A CLI reports a command in the background as done before it has started. */
const LONGEST_START_MS = 10_000;
const LOOK_MS = 20;

/** A new version of a CLI could stop using the sandbox. Its first command shows that. */
export class EntryCheck {
  /** Pending while that is in doubt. No second command may run before, and the run may not succeed. */
  settled: Promise<void> | undefined;
  private readonly sandbox: RunSandbox;
  private readonly onOutside: () => void;
  /** The commands that were allowed before the CLI had sent anything into the sandbox. */
  private readonly unproven = new Set<string>();

  constructor(sandbox: RunSandbox, onOutside: () => void) {
    this.sandbox = sandbox;
    this.onOutside = onOutside;
  }

  noteAllowed(command: string): void {
    if (!this.sandbox.wasEntered) this.unproven.add(command);
  }

  follow(event: AgentEvent): void {
    const command = event.type === 'tool.finished' && event.status === 'ok' && this.sandbox.commandOf(event.id);
    if (command && this.unproven.delete(command)) this.settled ??= this.waitForEntry();
  }

  private async waitForEntry(): Promise<void> {
    for (let waited = 0; !this.sandbox.wasEntered; waited += LOOK_MS) {
      if (waited >= LONGEST_START_MS) return this.onOutside();
      await sleep(LOOK_MS);
    }
  }
}
