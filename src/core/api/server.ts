import { finished } from 'node:stream/promises';
import { type FastifyError, type FastifyInstance, type FastifyReply, type FastifyRequest, fastify } from 'fastify';
import type { z } from 'zod';
import { messageOf, Refusal, refusalStatus } from '../../lib/refusal.ts';
import { requireExactNumbers } from '../../lib/text/exact-numbers.ts';
import { plainIssue, sentenceOf, wordsOfKey } from '../../lib/text/plain-issue.ts';
import { isNewer, RELEASE } from '../../release.ts';
import { Json } from '../../system/db/json.ts';
import type { Context } from '../context.ts';
import { streamEvents, streamQuery } from './event-stream.ts';
import { once } from './once.ts';
import { describeApi } from './openapi.ts';
import type { Caller, Callers, Operation, OperationTable } from './operation.ts';
import { routeOf } from './transport.ts';

// The largest text, with every character escaped, and an environment beside it.
const BODY_LIMIT_BYTES = 32 * 1024 * 1024;

const ADMITTED: Record<keyof Callers, Caller['kind'][]> = {
  person: ['person'],
  run: ['run'],
  app: ['app'],
  either: ['person', 'run'],
  keeper: ['person', 'app'],
};
const withArticle = (kind: string) => `${kind === 'app' ? 'an' : 'a'} ${kind}`;

export type Authenticate = (token: string, surface: string) => Promise<Caller | undefined>;

export function createServer(): FastifyInstance {
  return fastify({
    bodyLimit: BODY_LIMIT_BYTES,
    forceCloseConnections: true,
    // zod validates, so fastify need not load compilers of its own.
    schemaController: {
      compilersFactory: {
        buildValidator: () => () => () => true,
        buildSerializer: () => () => JSON.stringify,
      } as never,
    },
  });
}

/** `notFound` may answer what is no route of the API. */
export function serveApi<Needs extends Context>(
  server: FastifyInstance,
  context: Needs,
  operations: OperationTable<Needs>,
  authenticate: Authenticate,
  notFound?: (request: FastifyRequest, reply: FastifyReply) => unknown,
): void {
  const callers = new WeakMap<FastifyRequest, Caller>();

  /** Runs before the body is read. */
  const onlyFor = (kind: Operation['caller']) => ({
    async onRequest(request: FastifyRequest) {
      const token = request.headers.authorization?.replace(/^Bearer /, '') ?? '';
      const caller = await authenticate(token, String(request.headers['x-muxcrew-surface'] ?? 'api').slice(0, 40));
      if (!caller) throw new Refusal('unauthorized', "Send the token from the home's token file as a Bearer token.");
      if (!ADMITTED[kind].includes(caller.kind))
        throw new Refusal(
          'forbidden',
          `This is for ${ADMITTED[kind].map(withArticle).join(' or ')}, and the token is ${withArticle(caller.kind)}'s.`,
        );
      if (isNewer(String(request.headers['x-muxcrew-release'] ?? RELEASE), RELEASE))
        throw new Refusal('outdated', 'The daemon is older than this command. Restart it: muxcrew down');
      const name = Buffer.from(String(request.headers['x-muxcrew-name'] ?? ''), 'base64')
        .toString()
        .slice(0, 100);
      // A bot speaks for its users with the person's token. A device is only ever itself.
      callers.set(request, name && caller.kind === 'person' && !caller.deviceId ? { ...caller, name } : caller);
    },
  });

  const exact = Object.entries(operations).flatMap(([name, { needsExactNumbers }]) =>
    needsExactNumbers ? routeOf(name) : [],
  );
  const parseJson = server.getDefaultJsonParser('error', 'error');
  server.addContentTypeParser('application/json', { parseAs: 'string' }, (request, body: string, done) => {
    try {
      if (exact.includes(request.routeOptions.url ?? '')) requireExactNumbers(body);
    } catch (error) {
      return done(error as Error);
    }
    return parseJson(request, body, done);
  });

  for (const [name, operation] of Object.entries(operations)) {
    server.post(routeOf(name), onlyFor(operation.caller), async (request, reply) => {
      const [caller, input] = [callers.get(request) as Caller, validate(operation.input, request.body ?? {})];
      const { handle } = operation as Operation<z.ZodType, z.ZodType, keyof Callers, Needs>;
      async function answer(): Promise<string> {
        const output = await handle(context, input, caller);
        return output instanceof Json ? output.text : JSON.stringify(output);
      }
      const key = request.headers['idempotency-key']?.toString();
      const text = await (key ? once(context.store, { caller, key, content: [name, request.body] }, answer) : answer());
      return reply.type('application/json').send(text);
    });
  }
  server.get('/api/openapi.json', onlyFor('person'), async () => describeApi(operations));
  server.get('/api/events', onlyFor('person'), (request, reply) => {
    const resumed = request.headers['last-event-id'];
    const query = validate(streamQuery, { ...(request.query as object), ...(resumed && { after: resumed }) });
    void streamEvents(context.store, query, reply.hijack().raw, callers.get(request) as Callers['person']);
  });
  server.setNotFoundHandler((request, reply) => {
    const { method, url } = request;
    if (notFound && method === 'GET' && !url.startsWith('/api/')) return notFound(request, reply);
    throw new Refusal(
      'missing',
      `The daemon has no ${method} ${url}. If muxcrew was upgraded, restart it: muxcrew down`,
    );
  });
  server.setErrorHandler(async (error: FastifyError, request, reply) => {
    // Hanging up on a command that is still writing would give it a broken pipe in place of the refusal.
    if (request.socket.remoteAddress === undefined) await finished(request.raw.resume()).catch(() => {});
    const isExpected = error instanceof Refusal || (error.statusCode ?? 500) < 500;
    if (!isExpected) context.log.error({ url: request.url, error: messageOf(error) }, 'request failed');
    const { code, message, fields } = toRefusal(error, isExpected, context.home.log);
    // Too many attempts and too large a body have statuses of their own.
    return reply
      .status(error.statusCode === 429 || error.statusCode === 413 ? error.statusCode : refusalStatus[code])
      .send({ code, message, fields });
  });
}

function toRefusal(error: Error, isExpected: boolean, logFile: string): Refusal {
  if (error instanceof Refusal) return error;
  if (isExpected) return new Refusal('invalid', error.message);
  return new Refusal('internal', `The daemon could not do that (${messageOf(error)}). Try again, or see ${logFile}`);
}

export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value, { error: plainIssue });
  if (result.success) return result.data;
  // A message that ends a sentence is ours, and names its subject itself.
  const faults = result.error.issues.map(({ path, message }) =>
    message.endsWith('.')
      ? message
      : `${path.length > 0 ? `"${path.map(String).map(wordsOfKey).join(', ')}"` : 'The request'} ${message}.`,
  );
  const fields = result.error.issues.map(({ path, message }) => [path.join('.'), sentenceOf(message)]);
  throw new Refusal('invalid', faults.join('\n'), Object.fromEntries(fields));
}
