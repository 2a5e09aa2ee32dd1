import { parentPort } from 'node:worker_threads';
import { messageOf } from '../refusal.ts';
import { extract } from './extract.ts';

parentPort?.on('message', async ({ name, bytes }: { name: string; bytes: Uint8Array }) =>
  parentPort?.postMessage(await extract(name, Buffer.from(bytes)).catch(messageOf)),
);
