import type { AgentEvent, Failure, TurnResult } from '../contract.ts';
import { isAboutNoCredit } from '../describe.ts';
import { toolCalledEvent } from '../events.ts';
import type { AssistantLine, Block, ResultLine, UserLine } from './protocol.ts';
import { describeTool } from './tools.ts';

export function assistantEvents(line: AssistantLine, cwd: string): AgentEvent[] {
  // The result that follows repeats an error's text.
  if (line.error) return [];
  const parentId = line.parent_tool_use_id ?? undefined;
  return line.message.content.flatMap((block): AgentEvent[] => {
    if (block.type === 'text' && block.text)
      return [{ type: 'message', role: 'assistant', text: block.text, parentId }];
    if (block.type === 'thinking' && block.thinking) return [{ type: 'thinking', text: block.thinking }];
    if (block.type !== 'tool_use') return [];
    return [{ ...toolCalledEvent(block.id, describeTool(block.name, block.input, cwd), block.input), parentId }];
  });
}

export function toolResultEvents(line: UserLine): AgentEvent[] {
  const blocks = Array.isArray(line.message.content) ? line.message.content : [];
  return blocks
    .filter((block) => block.type === 'tool_result')
    .map(({ tool_use_id: id, is_error, content }) => {
      const skipped = line.tool_result_meta?.find((meta) => meta.id === id)?.non_execution_kind;
      const failure = skipped === 'permission-rule' ? 'denied' : 'error';
      // These are the CLI's instructions to its model, and would only puzzle a person.
      const output = textOf(content)
        .replace(/^The user doesn't want to proceed.*/s, 'Stopped.')
        .replace(/^Your questions have been answered.*/s, '');
      const parentId = line.parent_tool_use_id ?? undefined;
      return { type: 'tool.finished', id, status: is_error ? failure : 'ok', output, parentId };
    });
}

/** An API error still says `subtype: "success"`, so success needs every field to agree. */
export function turnResult(line: ResultLine, apiError: string | undefined): TurnResult {
  const { subtype, is_error, terminal_reason: reason = 'completed' } = line;
  if (subtype === 'success' && !is_error && reason === 'completed') {
    return { outcome: 'succeeded', text: line.result ?? '', structured: line.structured_output };
  }
  if (reason.startsWith('aborted')) return { outcome: 'interrupted' };
  const message = line.errors?.join('\n') || line.result || `Claude Code ended its turn early (${subtype}, ${reason}).`;
  const advice = line.api_error_status === 404 ? '\nFor another model: muxcrew retry JOB --model MODEL' : '';
  return { outcome: 'failed', cause: causeOf(line, apiError, message), message: message + advice };
}

function causeOf(line: ResultLine, apiError: string | undefined, message: string): Failure['cause'] {
  if (apiError === 'authentication_failed' || line.api_error_status === 401) return 'auth';
  if (apiError === 'billing_error' || isAboutNoCredit(message)) return 'credit';
  if (apiError === 'rate_limit' || line.api_error_status === 429) return 'rate_limit';
  if (line.subtype === 'error_max_budget_usd') return 'budget';
  return message.startsWith('No conversation found') ? 'session_missing' : 'error';
}

function textOf(content: Extract<Block, { type: 'tool_result' }>['content']): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? `[${part.type}]`).join('\n') : (content ?? '');
}
