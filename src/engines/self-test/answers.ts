// A scripted answer in the format of each provider's API.

import type { ServerResponse } from 'node:http';
import { newId } from '../../lib/ids.ts';
import type { ToolUse } from '../contract.ts';

export interface Said {
  text?: string;
  tool?: ToolUse;
}

export interface Asked {
  model?: string;
  stream?: boolean;
  tools?: unknown[];
  input?: string | { tools?: unknown[] }[];
}

type Event = string | Record<string, unknown>;
type Writer = (response: ServerResponse, said: Said, body: Asked, path: string) => void;

export const ANTHROPIC_USAGE = {
  input_tokens: 100,
  output_tokens: 20,
  cache_creation_input_tokens: 300,
  cache_read_input_tokens: 4000,
};

/** Per answer. The cached tokens are part of the input, and the reasoning is part of the output. */
export const TOKENS = { input: 1000, cached: 400, output: 50, reasoning: 10 };

const ROUTES: [RegExp, Writer][] = [
  [/\/messages$/, (response, said, body) => anthropicAnswer(response, said, body)],
  [/\/responses$/, responses],
  [/\/chat\/completions$/, chatCompletions],
  [/:(streamG|g)enerateContent$/, generateContent],
];

export const writerFor = (path: string) => ROUTES.find(([route]) => route.test(path))?.[1];

/** Requests on the side, such as for a title, offer none. Some Codex models carry theirs as an input item. */
export function offersTools({ tools, input }: Asked): boolean {
  return Boolean(tools?.length || (Array.isArray(input) && input.some((item) => item.tools?.length)));
}

export function anthropicAnswer(
  response: ServerResponse,
  { text, tool }: Said,
  body: Asked,
  usage = ANTHROPIC_USAGE,
): void {
  const content = [
    ...(text === undefined ? [] : [{ type: 'text', text }]),
    ...(tool ? [{ type: 'tool_use', id: `toolu_${newId()}`, ...tool }] : []),
  ];
  const message = { id: `msg_${newId()}`, type: 'message', role: 'assistant', model: body.model, stop_sequence: null };
  const stop_reason = tool ? 'tool_use' : 'end_turn';
  if (!body.stream) return void reply(response, 200, { ...message, content, stop_reason, usage });

  const events: Event[] = [];
  const emit = (type: string, fields?: object) => events.push({ type, ...fields });
  // As with the real API, the opening count of output tokens is a placeholder.
  emit('message_start', {
    message: {
      ...message,
      content: [],
      stop_reason: null,
      usage: { ...usage, output_tokens: Math.min(1, usage.output_tokens) },
    },
  });
  for (const [index, block] of content.entries()) {
    const isText = 'text' in block;
    emit('content_block_start', { index, content_block: { ...block, ...(isText ? { text: '' } : { input: {} }) } });
    const delta = isText
      ? { type: 'text_delta', text: block.text }
      : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
    emit('content_block_delta', { index, delta });
    emit('content_block_stop', { index });
  }
  emit('message_delta', { delta: { stop_reason, stop_sequence: null }, usage });
  emit('message_stop');
  stream(response, events);
}

function responses(response: ServerResponse, { text, tool }: Said, { model }: Asked): void {
  const call = tool && {
    id: `fc_${newId()}`,
    call_id: `call_${newId()}`,
    name: tool.name,
    namespace: tool.namespace,
    status: 'completed',
  };
  const item = tool
    ? {
        ...call,
        ...(typeof tool.input === 'string'
          ? { type: 'custom_tool_call', input: tool.input }
          : { type: 'function_call', arguments: JSON.stringify(tool.input) }),
      }
    : {
        type: 'message',
        id: `msg_${newId()}`,
        role: 'assistant',
        content: [{ type: 'output_text', text, annotations: [] }],
      };
  const usage = {
    input_tokens: TOKENS.input,
    input_tokens_details: { cached_tokens: TOKENS.cached },
    output_tokens: TOKENS.output,
    output_tokens_details: { reasoning_tokens: TOKENS.reasoning },
    total_tokens: TOKENS.input + TOKENS.output,
  };
  const head = { id: `resp_${newId()}`, object: 'response', created_at: 0, model };
  stream(response, [
    { type: 'response.created', response: head },
    { type: 'response.output_item.added', output_index: 0, item: tool ? item : { ...item, content: [] } },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { ...head, status: 'completed', output: [item], usage } },
  ]);
}

function chatCompletions(response: ServerResponse, { text, tool }: Said, { model }: Asked): void {
  const head = { id: `chatcmpl-${newId()}`, object: 'chat.completion.chunk', created: 0, model };
  const tool_calls = tool && [
    {
      index: 0,
      id: `call_${newId()}`,
      type: 'function',
      function: { name: tool.name, arguments: JSON.stringify(tool.input) },
    },
  ];
  const usage = {
    prompt_tokens: TOKENS.input,
    prompt_tokens_details: { cached_tokens: TOKENS.cached },
    completion_tokens: TOKENS.output,
    completion_tokens_details: { reasoning_tokens: TOKENS.reasoning },
    total_tokens: TOKENS.input + TOKENS.output,
  };
  stream(response, [
    { ...head, choices: [{ index: 0, delta: { role: 'assistant', content: text, tool_calls }, finish_reason: null }] },
    { ...head, choices: [{ index: 0, delta: {}, finish_reason: tool ? 'tool_calls' : 'stop' }], usage },
    '[DONE]',
  ]);
}

function generateContent(response: ServerResponse, { text, tool }: Said, _body: Asked, path: string): void {
  const parts = [tool ? { functionCall: { name: tool.name, args: tool.input } } : { text }];
  const answer = {
    responseId: newId(),
    candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: {
      promptTokenCount: TOKENS.input,
      cachedContentTokenCount: TOKENS.cached,
      // Gemini counts thoughts apart from the output.
      candidatesTokenCount: TOKENS.output - TOKENS.reasoning,
      thoughtsTokenCount: TOKENS.reasoning,
      totalTokenCount: TOKENS.input + TOKENS.output,
    },
  };
  if (path.endsWith(':streamGenerateContent')) stream(response, [answer]);
  else reply(response, 200, answer);
}

export function reply(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

/** Sends server-sent events. Those with a `type` are named by it. */
function stream(response: ServerResponse, events: Event[]): void {
  const frames = events.map(
    (event) =>
      `${typeof event === 'object' && event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
  );
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(frames.join(''));
}
