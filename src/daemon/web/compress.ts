import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { FastifyReply, FastifyRequest } from 'fastify';

/** A shorter answer, such as one with a token, fits one packet as it is. */
const SHORTEST = 1400;

/** Gzips the API's answers, since an inbox or a diff can outweigh the page itself. Files and streams are no strings. */
export async function compressAnswer({ headers }: FastifyRequest, reply: FastifyReply, payload: unknown) {
  const isAccepted = /\bgzip\b(?!;\s*q=0(?![.\d]*[1-9]))/.test(String(headers['accept-encoding']));
  if (typeof payload !== 'string' || payload.length < SHORTEST || !isAccepted) return payload;
  reply.header('content-encoding', 'gzip').header('vary', 'accept-encoding');
  return promisify(gzip)(payload);
}
