import type { AgentEvent, ToolCall } from './contract.ts';

export const NO_TOKENS = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

export const warningEvent = (text: string): AgentEvent => ({ type: 'notice', level: 'warning', text });

export function toolCalledEvent(id: string, { name, summary, action }: ToolCall, input: unknown) {
  const diff = action.kind === 'edit' ? action.diff : undefined;
  return { type: 'tool.called', id, name, summary, input, diff } satisfies AgentEvent;
}
