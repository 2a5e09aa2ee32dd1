// Node's HTTP/2 ends the process if it writes to a stream that it has begun to close.
import { Duplex, PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { Channel } from '../../../src/system/channel/client.ts';
import { serveCalls } from '../../../src/system/channel/server.ts';
import { eventually } from '../../support/sandbox.ts';

/** One side of a link. Its output never finishes closing, as with a program that has stopped reading. */
function sideOf(input, output) {
  const side = new Duplex({ read() {}, write: (chunk, _encoding, done) => output.write(chunk, done), final() {} });
  input.on('data', (chunk) => side.push(chunk));
  return side;
}

function link(handlers) {
  const [there, back] = [new PassThrough(), new PassThrough()];
  const [near, far] = [sideOf(back, there), sideOf(there, back)];
  return { near, far, channel: new Channel(near), served: serveCalls(far, handlers) };
}

async function endInput(side) {
  side.push(null);
  await eventually(() => side.writableEnded || side.destroyed);
}

test('a call just after the other side has hung up fails, and the process lives on', async () => {
  const { near, channel } = link({ hello: () => 'hi' });
  expect((await channel.call('hello', null)).output).toBe('hi');
  await endInput(near);
  await expect(channel.call('hello', null)).rejects.toThrow();
  await channel.closed;
  expect(channel.isOpen).toBe(false);
}, 5000);

test('an answer just after the caller has hung up is dropped, and the process lives on', async () => {
  let answer = null;
  const { far, channel, served } = link({ slow: () => new Promise((resolve) => (answer = resolve)) });
  const call = channel.call('slow', null).catch(() => 'no answer');
  await eventually(() => answer);
  await endInput(far);
  answer('late');
  await served;
  channel.close();
  expect(await call).toBe('no answer');
}, 5000);
