import type { AgentEvent, ToolCall } from './contract.ts';

export const NO_TOKENS = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

export const warningEvent = (text: string): AgentEvent => ({ type: 'notice', level: 'warning', text });

export function toolCalledEvent(id: string, { name, summary, action }: ToolCall, input: unknown) {
  const diff = action.kind === 'edit' ? action.diff : undefined;
  return { type: 'tool.called', id, name, summary, input, diff } satisfies AgentEvent;
}

/** What the transcript shows of a sub-agent: its words and calls, under the call that started it. */
export function nestedEvents(events: AgentEvent[], parentId: string): AgentEvent[] {
  return events.flatMap((event) =>
    event.type === 'message' || event.type === 'tool.called' || event.type === 'tool.finished'
      ? { ...event, parentId }
      : [],
  );
}
