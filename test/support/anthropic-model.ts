import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { newId } from '../../src/ids.ts';

export const USAGE = {
  input_tokens: 100,
  output_tokens: 20,
  cache_creation_input_tokens: 300,
  cache_read_input_tokens: 4000,
};
const FREE = { input_tokens: 0, output_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };

export interface Turn {
  text?: string;
  tool?: { name: string; input: object };
  error?: { status: number; type: string; message: string };
  headers?: Record<string, string>;
  /** Served again and again, as a CLI retries errors. */
  repeat?: boolean;
  /** Served only to a conversation that opens with this text, which is how a sub-agent gets its own script. */
  match?: string;
  /** The answer is held back until this resolves. */
  after?: Promise<unknown>;
}

/** Stands in for the Anthropic Messages API on loopback. Each request of the agent loop takes the next turn. */
export async function startAnthropicModel(script: Turn[]) {
  const turns = [...script];
  /** The agent loop's requests. Headers are never kept. */
  const requests = [];

  function nextTurn(body): Turn {
    const opening = JSON.stringify(body.messages[0]);
    const turn = turns.find(({ match }) => match && opening.includes(match)) ?? turns.find(({ match }) => !match);
    if (turn && !turn.repeat) turns.splice(turns.indexOf(turn), 1);
    return turn ?? { error: { status: 400, type: 'invalid_request_error', message: 'script exhausted' } };
  }

  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    const path = request.url.split('?')[0];
    if (path === '/v1/messages/count_tokens') return reply(response, 200, { input_tokens: USAGE.input_tokens });
    if (path !== '/v1/messages' || !body)
      return reply(response, 404, { type: 'error', error: { type: 'not_found_error', message: path } });
    // Titles and summaries offer no tools, and take no turn.
    if (!body.tools?.length) return answer(response, body, { text: '{"title":"Scripted"}' }, FREE);
    requests.push({ ...body, at: performance.now() });
    const turn = nextTurn(body);
    await turn.after;
    if (turn.error) return reply(response, turn.error.status, { type: 'error', error: turn.error }, turn.headers);
    answer(response, body, turn, USAGE);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** Everything that the model was last shown, as one text. */
    lastSeen: () => JSON.stringify(requests.at(-1) ?? ''),
    replaceScript: (...next: Turn[]) => turns.splice(0, turns.length, ...next),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

function reply(response, status, value, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

function answer(response, body, { text, tool }: Turn, usage) {
  const content = [
    ...(text === undefined ? [] : [{ type: 'text', text }]),
    ...(tool ? [{ type: 'tool_use', id: `toolu_${newId()}`, ...tool }] : []),
  ];
  const message = { id: `msg_${newId()}`, type: 'message', role: 'assistant', model: body.model, stop_sequence: null };
  const stop_reason = tool ? 'tool_use' : 'end_turn';
  if (!body.stream) return reply(response, 200, { ...message, content, stop_reason, usage });

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const emit = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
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
  response.end();
}
