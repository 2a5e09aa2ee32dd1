import { newId } from '../../src/lib/ids.ts';
import { reply, startScriptedModel, stream, type Turn } from './scripted-model.ts';

/** Per answer. The cached tokens are part of the input, and the reasoning is part of the output. */
const TOKENS = { input: 1000, cached: 400, output: 50, reasoning: 10 };

const ROUTES = [
  [/\/responses$/, responses],
  [/\/chat\/completions$/, chatCompletions],
  [/:(streamG|g)enerateContent$/, generateContent],
];

/** OpenAI's Responses and Chat Completions, and Gemini's API. `listings` are fixed answers by path, or functions of the body. */
export function startOpenAiGeminiModel(script: Turn[], listings = {}) {
  const answer = (response, turn, body, path) =>
    ROUTES.find(([route]) => route.test(path))[1](response, turn, body, path);

  function answerAside(response, path, body) {
    const schema = body.text?.format?.schema ?? body.generationConfig?.responseJsonSchema;
    // Some Codex models carry their tools as an input item.
    const offersTools =
      body.tools?.length > 0 || (Array.isArray(body.input) && body.input.some((item) => item.tools?.length > 0));
    if (path in listings)
      reply(response, 200, typeof listings[path] === 'function' ? listings[path](body) : listings[path]);
    else if (path.endsWith(':countTokens')) reply(response, 200, { totalTokens: TOKENS.input });
    else if (!ROUTES.some(([route]) => route.test(path))) reply(response, 404, { error: { message: path } });
    else if (!offersTools || schema)
      answer(response, { text: schema ? JSON.stringify(sampleOf(schema)) : 'A title' }, body, path);
    else return false;
    return true;
  }
  // A sub-agent of Codex starts with its parent's messages, and then gets its own.
  const opening = ({ messages, input, contents }) =>
    (messages ?? input ?? contents).filter(({ role, type }) => role === 'user' || type === 'agent_message');
  return startScriptedModel({ answer, answerAside, opening }, script);
}

function sampleOf({ type, properties = {}, enum: choices }) {
  const samples = { array: [], boolean: false, integer: 1, number: 1, string: 'A title' };
  const fields = Object.entries(properties).map(([key, schema]) => [key, sampleOf(schema)]);
  return choices?.[0] ?? samples[String(type).toLowerCase()] ?? Object.fromEntries(fields);
}

function responses(response, { text, tool }: Turn, { model }) {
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

function chatCompletions(response, { text, tool }: Turn, { model }) {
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

function generateContent(response, { text, tool }: Turn, _body, path) {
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
