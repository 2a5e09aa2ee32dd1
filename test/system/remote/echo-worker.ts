import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { archiveOf } from '../../../src/system/remote/archive.ts';

const SOURCE = `const [, , command, ...args] = process.argv;
if (command === 'serve') process.stdin.pipe(process.stdout);
else {
  const input = process.stdin.isTTY ? 'terminal' : require('fs').readFileSync(0, 'utf8');
  console.log(JSON.stringify({ args, input, env: process.env }));
  process.exitCode = 7;
}`;

/** A worker that sends back what it gets. Each `note` makes another version. */
export const echoArchive = (note = '') => archiveOf(gzipSync(JSON.stringify({ 'dist/worker.js': SOURCE, note })));

export async function echoed({ stream }, bytes) {
  const parts = [];
  stream.write(bytes);
  while (Buffer.concat(parts).length < bytes.length) {
    const part = stream.read();
    if (part) parts.push(part);
    else await once(stream, 'readable');
  }
  return Buffer.concat(parts);
}
