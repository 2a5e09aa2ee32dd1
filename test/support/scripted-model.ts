import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { reply } from '../../src/engines/self-test/answers.ts';
import { MESSAGE_REQUEST } from '../../src/work/conversations/commit-and-pull-texts.ts';

export interface Turn {
  text?: string;
  tool?: { name: string; input: object | string; namespace?: string };
  error?: { status: number; message: string; [field: string]: unknown };
  headers?: Record<string, string>;
  /** Served again and again, as a CLI retries errors. */
  repeat?: boolean;
  /** Served only to a conversation that opens with this text, which is how a sub-agent gets its own script. */
  match?: string;
  /** The answer is held back until this resolves. */
  after?: Promise<unknown>;
}

/** One provider's API. */
export interface Protocol {
  /** Answers what is no request of the agent loop, such as one for a title, and tells whether it did. */
  answerAside(response, path: string, body): boolean;
  answer(response, turn: Turn, body, path: string): void;
  opening(body): unknown;
}

/** Stands in for a model on loopback. Each request of the agent loop takes the next turn of the script. */
export async function startScriptedModel(protocol: Protocol, script: Turn[]) {
  const turns = [...script];
  /** The agent loop's requests. Headers are never kept. */
  const requests = [];
  /** Those for a commit message, which `messageTurn` answers, so that no script has to. */
  const messageRequests = [];

  function nextTurn(body): Turn {
    const opening = JSON.stringify(protocol.opening(body));
    const turn = turns.find(({ match }) => match && opening.includes(match)) ?? turns.find(({ match }) => !match);
    if (turn && !turn.repeat) turns.splice(turns.indexOf(turn), 1);
    return turn ?? { error: { status: 400, type: 'invalid_request_error', message: 'script exhausted' } };
  }

  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => ({}));
    const path = request.url.split('?')[0];
    if (protocol.answerAside(response, path, body)) return;
    const isForMessage = asksForMessage(body);
    (isForMessage ? messageRequests : requests).push({ ...body, path, at: performance.now() });
    const turn = isForMessage ? model.messageTurn : nextTurn(body);
    await turn.after;
    for (const [name, value] of Object.entries(turn.headers ?? {})) response.setHeader(name, value);
    if (turn.error)
      reply(response, turn.error.status, { type: 'error', error: { code: turn.error.status, ...turn.error } });
    else protocol.answer(response, turn, body, path);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const model = {
    messageRequests,
    messageTurn: { text: '<commit-message>Do the scripted work</commit-message>' } as Turn,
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
  return model;
}

function asksForMessage({ messages, input, contents }) {
  const said = [messages, input, contents].find(Array.isArray) ?? [];
  const last = said.findLast(({ role }) => role !== 'system' && role !== 'developer');
  return JSON.stringify(last ?? '').includes(MESSAGE_REQUEST.slice(0, 50));
}
