import { newId } from '../../src/lib/ids.ts';
import { reply, startScriptedModel, stream, type Turn } from './scripted-model.ts';

export const USAGE = {
  input_tokens: 100,
  output_tokens: 20,
  cache_creation_input_tokens: 300,
  cache_read_input_tokens: 4000,
};
const FREE = { input_tokens: 0, output_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };

/** The Anthropic Messages API. */
export function startAnthropicModel(script: Turn[]) {
  return startScriptedModel(
    {
      answerAside,
      answer: (response, turn, body) => answer(response, body, turn, USAGE),
      opening: (body) => body.messages[0],
    },
    script,
  );
}

function answerAside(response, path, body) {
  if (path === '/v1/messages/count_tokens') reply(response, 200, { input_tokens: USAGE.input_tokens });
  else if (path !== '/v1/messages')
    reply(response, 404, { type: 'error', error: { type: 'not_found_error', message: path } });
  // Titles and summaries offer no tools.
  else if (!body.tools?.length) answer(response, body, { text: '{"title":"Scripted"}' }, FREE);
  else return false;
  return true;
}

function answer(response, body, { text, tool }: Turn, usage) {
  const content = [
    ...(text === undefined ? [] : [{ type: 'text', text }]),
    ...(tool ? [{ type: 'tool_use', id: `toolu_${newId()}`, ...tool }] : []),
  ];
  const message = { id: `msg_${newId()}`, type: 'message', role: 'assistant', model: body.model, stop_sequence: null };
  const stop_reason = tool ? 'tool_use' : 'end_turn';
  if (!body.stream) return reply(response, 200, { ...message, content, stop_reason, usage });

  const events = [];
  const emit = (type, fields) => events.push({ type, ...fields });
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
    const isText = block.type === 'text';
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
