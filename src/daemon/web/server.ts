import helmet from '@fastify/helmet';
import rateLimit from '@fastify/rate-limit';
import files from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import type { OperationTable } from '../../core/api/operation.ts';
import { type Authenticate, createServer, serveApi, validate } from '../../core/api/server.ts';
import { installed } from '../../install.ts';
import { EMBED_ORIGINS } from '../../lib/markdown/embeds.ts';
import { compressAnswer } from './compress.ts';
import { deviceWithToken, pairDevice, pairingRequest } from './devices.ts';
import { requireOwnSite } from './hosts.ts';
import type { WebContext } from './listener.ts';
import { keyRequest, Sessions, sessionRequest } from './sessions.ts';

const SMALL = { bodyLimit: 1024 };
const PAIRING = { ...SMALL, config: { rateLimit: { max: 10, timeWindow: '1 minute' } } };
const OWN = ["'self'"];
const NONE = ["'none'"];
const POLICY = {
  defaultSrc: NONE,
  scriptSrc: OWN,
  styleSrc: OWN,
  imgSrc: [...OWN, 'blob:'],
  frameSrc: EMBED_ORIGINS,
  connectSrc: OWN,
  manifestSrc: OWN,
  baseUri: NONE,
  formAction: NONE,
  frameAncestors: NONE,
};

/** The page and the API over TCP. It takes the person's token and devices', and never a run's. */
export async function createWebServer<Needs extends WebContext>(
  context: Needs,
  operations: OperationTable<Needs>,
  asPerson: Authenticate,
): Promise<FastifyInstance> {
  const server = createServer();
  await server.register(helmet, {
    contentSecurityPolicy: { useDefaults: false, directives: POLICY },
    frameguard: { action: 'deny' },
    hsts: false,
  });
  server.addHook('onRequest', async ({ headers, url }, reply) => {
    requireOwnSite((await context.config.current()).web ?? {}, headers);
    // Any service worker but the page's own was left by another program while it had the port. It goes, with the key.
    if (headers['service-worker'] && url !== '/service-worker.js')
      return reply.header('clear-site-data', '"cache", "storage"').status(404).send();
    // What is in assets has its digest in its name.
    reply.header('cache-control', url.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-store');
  });
  server.addHook('onSend', compressAnswer);
  await server.register(rateLimit, { global: false });
  await server.register(files, { root: installed('dist', 'web'), preCompressed: true, cacheControl: false });

  const sessions = new Sessions(context);
  server.post('/api/pair', PAIRING, ({ body }) => pairDevice(context, sessions, validate(pairingRequest, body)));
  server.post('/api/key', SMALL, ({ body, socket }) =>
    sessions.takeKey(validate(keyRequest, body), socket.localPort ?? 0),
  );
  server.post('/api/challenge', SMALL, () => sessions.challenge());
  server.post('/api/session', SMALL, ({ body, socket }) =>
    sessions.open(validate(sessionRequest, body), socket.localPort ?? 0),
  );
  const authenticate: Authenticate = async (token, surface) =>
    (await asPerson(token, surface)) ?? deviceWithToken(context, sessions, token);
  serveApi(server, context, operations, authenticate, ({ url }, reply) =>
    url.startsWith('/assets/')
      ? reply.status(404).header('cache-control', 'no-store').send()
      : reply.sendFile('index.html'),
  );
  return server;
}
