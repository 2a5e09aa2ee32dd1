import type { AgentEvent, Question, Reply, ToolCall, TurnResult, Verdict } from '../contract.ts';

/** The demo agent speaks the engine contract itself, a JSON line at a time. */
export type FromAgent =
  | { type: 'event'; event: AgentEvent }
  | { type: 'permission'; id: string; call: ToolCall }
  | { type: 'question'; id: string; question: Question }
  | { type: 'withdraw'; id: string }
  /** `heard` counts the messages it has read, so that one still on its way is not lost. */
  | { type: 'idle'; result: TurnResult; heard: number };

export type ToAgent =
  { type: 'say'; text: string } | { type: 'interrupt' } | { type: 'answer'; id: string; answer: Verdict | Reply };
