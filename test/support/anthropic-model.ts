import { ANTHROPIC_USAGE, anthropicAnswer, reply } from '../../src/engines/self-test/answers.ts';
import { startScriptedModel, type Turn } from './scripted-model.ts';

const FREE = { input_tokens: 0, output_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };

/** The Anthropic Messages API. */
export function startAnthropicModel(script: Turn[]) {
  return startScriptedModel(
    {
      answerAside,
      answer: (response, turn, body) => anthropicAnswer(response, turn, body),
      opening: (body) => body.messages[0],
    },
    script,
  );
}

function answerAside(response, path, body) {
  if (path === '/v1/messages/count_tokens') reply(response, 200, { input_tokens: ANTHROPIC_USAGE.input_tokens });
  else if (path !== '/v1/messages')
    reply(response, 404, { type: 'error', error: { type: 'not_found_error', message: path } });
  // Titles and summaries offer no tools.
  else if (!body.tools?.length) anthropicAnswer(response, { text: '{"title":"Scripted"}' }, body, FREE);
  else return false;
  return true;
}
