import { offersTools, reply, TOKENS, writerFor } from '../../src/engines/self-test/answers.ts';
import { startScriptedModel, type Turn } from './scripted-model.ts';

/** OpenAI's Responses and Chat Completions, and Gemini's API. `listings` are fixed answers by path, or functions of the body. */
export function startOpenAiGeminiModel(script: Turn[], listings = {}) {
  const answer = (response, turn, body, path) => writerFor(path)(response, turn, body, path);

  function answerAside(response, path, body) {
    const schema = body.text?.format?.schema ?? body.generationConfig?.responseJsonSchema;
    if (path in listings)
      reply(response, 200, typeof listings[path] === 'function' ? listings[path](body) : listings[path]);
    else if (path.endsWith(':countTokens')) reply(response, 200, { totalTokens: TOKENS.input });
    else if (!writerFor(path)) reply(response, 404, { error: { message: path } });
    else if (!offersTools(body) || schema)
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
