import type { PromptResponse } from '@agentclientprotocol/sdk';
import { parseObject } from '../../lib/text/lines.ts';
import type { AgentEvent, Failure, ModelUsage, TurnResult } from '../contract.ts';
import { isAboutNoCredit } from '../describe.ts';
import { NO_TOKENS } from '../events.ts';
import type { Dialect, PromptResult } from './dialect.ts';
import { SessionMissing } from './session.ts';

const AUTH_REQUIRED = -32000;

/** `isEmpty` is a turn with no words and no tool call, which is how some agents report a model that sent nothing. */
export function resultOf({ stopReason }: PromptResponse, text: string, isEmpty: boolean): TurnResult {
  if (stopReason === 'cancelled') return { outcome: 'interrupted' };
  if (stopReason === 'end_turn' && !isEmpty) return { outcome: 'succeeded', text };
  return {
    outcome: 'failed',
    cause: 'error',
    message: `The agent ended its turn early (${isEmpty ? 'the model gave no answer' : stopReason}).`,
  };
}

type RpcError = { code?: number; message?: string; data?: { details?: unknown } };

/** Some agents pass on a provider's words without its status code. */
export function failureOf(error: unknown): Failure {
  const { code, message: summary = String(error), data } = error as RpcError;
  const message = typeof data?.details === 'string' ? `${summary}: ${data.details}` : summary;
  if (error instanceof SessionMissing) return { cause: 'session_missing', message };
  if (code === 402 || isAboutNoCredit(message)) return { cause: 'credit', message };
  if (code === 429 || /\b429\b|rate.?limit|too many requests|quota/i.test(message))
    return { cause: 'rate_limit', message };
  const isAuth =
    code === 401 ||
    code === AUTH_REQUIRED ||
    /\b401\b|unauthori[sz]ed|authenticat|(invalid|incorrect).{0,12}key|key.(not valid|invalid|expired)/i.test(message);
  return isAuth ? { cause: 'auth', message: reasonIn(message) } : { cause: 'error', message };
}

/** Some agents pass on the provider's whole answer, as JSON. */
function reasonIn(message: string): string {
  const reason = Object(parseObject(message)?.error).message;
  return typeof reason === 'string' ? reason : message;
}

/** Stands for a turn in progress, of which an agent tells nothing until it ends. */
export function unknownUsage(model: string, { isFree }: Dialect): AgentEvent {
  return { type: 'usage', isFinal: false, models: [{ model, ...NO_TOKENS, usd: isFree ? 0 : null }] };
}

/** `usd` is what the session's cost grew by. */
export function tallyOf(response: PromptResult, model: string, usd: number, dialect: Dialect): AgentEvent {
  const { usage } = response;
  const own = usage && {
    model,
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens + (usage.thoughtTokens ?? 0),
    cacheReadTokens: usage.cachedReadTokens ?? 0,
    cacheWriteTokens: usage.cachedWriteTokens ?? 0,
  };
  const tokens = (usage && dialect.tokensOf?.(response, model)) ?? [own ?? { model, ...NO_TOKENS }];
  // A model with no price is reported as free of charge.
  const cost = dialect.isFree ? 0 : usd > 0 ? usd : null;
  const models = tokens.map((one, index): ModelUsage => ({ ...one, usd: index === 0 || cost === null ? cost : 0 }));
  return { type: 'usage', isFinal: true, models, missesTokens: !usage || dialect.countsLastStepOnly };
}
