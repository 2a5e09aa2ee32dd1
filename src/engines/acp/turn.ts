import type { SessionNotification } from '@agentclientprotocol/sdk';
import type { AgentEvent } from '../contract.ts';
import { nestedEvents } from '../events.ts';
import type { Action } from '../policy/types.ts';
import type { Calls } from './calls.ts';
import type { Session } from './session.ts';

/** What makes a turn a sub-agent's: the call that started it, and what it may not do. */
export interface Parent {
  callId: string;
  forbidden: Action['kind'][];
}

/** Turns the updates of one prompt into events. */
export class Turn {
  readonly session: Session;
  readonly parent: Parent | undefined;
  lastText = '';
  /** It has had no words and no tool call. */
  isEmpty = true;
  /** What the whole conversation has cost, if the agent tells. */
  sessionUsd = 0;
  private readonly calls: Calls;
  private readonly send: (event: AgentEvent) => void;
  private chunks = { kind: '', text: '' };

  constructor(session: Session, calls: Calls, send: (event: AgentEvent) => void, parent?: Parent) {
    this.session = session;
    this.calls = calls;
    this.send = send;
    this.parent = parent;
  }

  emit(...events: AgentEvent[]): void {
    for (const event of this.parent ? nestedEvents(events, this.parent.callId) : events) this.send(event);
  }

  follow({ update }: SessionNotification): void {
    const kind = update.sessionUpdate;
    if (kind === 'agent_message_chunk' || kind === 'agent_thought_chunk') {
      if (kind !== this.chunks.kind) this.flushText();
      this.chunks = { kind, text: this.chunks.text + (update.content.type === 'text' ? update.content.text : '') };
    } else if (kind === 'tool_call' || kind === 'tool_call_update') {
      this.flushText();
      this.isEmpty = false;
      this.emit(...this.calls.follow(update));
    } else if (kind === 'usage_update') {
      if (update.cost?.currency === 'USD') this.sessionUsd = update.cost.amount;
      if (update.size > 0) this.emit({ type: 'context', used: update.used, size: update.size });
    } else if ((kind as string) === 'compaction_update' && (update as { status?: string }).status === 'completed')
      this.emit({ type: 'compacted' });
  }

  flushText(): void {
    const { kind, text } = this.chunks;
    this.chunks = { kind, text: '' };
    if (!text) return;
    const isThought = kind === 'agent_thought_chunk';
    if (!isThought) Object.assign(this, { lastText: text, isEmpty: false });
    this.emit(isThought ? { type: 'thinking', text } : { type: 'message', role: 'assistant', text });
  }
}
