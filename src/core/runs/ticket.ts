import { digestOf } from '../../lib/digest.ts';
import { newToken } from '../../system/home/create.ts';
import { replaceWorkFile } from '../../system/home/durable.ts';
import type { Context } from '../context.ts';
import { createRunFolder, filesOf } from './folder.ts';
import { PROTOCOL_VERSION, type Ticket } from './protocol.ts';
import type { Run } from './tables.ts';

/** Writes the file that tells a runner who it is. Gives the digest of its token. */
export function issueTicket({ home }: Context, { id, jobId }: Pick<Run, 'id' | 'jobId'>): string {
  const token = newToken();
  const ticket: Ticket = { version: PROTOCOL_VERSION, runId: id, jobId, api: { socket: home.apiSocket, token } };
  createRunFolder(home, id);
  replaceWorkFile(filesOf(home, id).ticket, JSON.stringify(ticket));
  return digestOf(token);
}
