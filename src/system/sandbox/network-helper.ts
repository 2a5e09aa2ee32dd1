// A process in a sandbox's network namespace, and outside the rest of it. It opens sockets there and hands them to its
// parent, and ends when that has no more to ask.
import { createServer, type Server, type Socket } from 'node:net';
import { connectToLoopback, type HelperRequest } from './loopback.ts';

function listen(port: number): Promise<Server> {
  return new Promise((resolve, reject) => {
    const server = createServer().on('error', reject);
    server.listen(port, '127.0.0.1', () => resolve(server));
  });
}

process.on('message', async ({ id, verb, port }: HelperRequest) => {
  const handle: Server | Socket | undefined = await (verb === 'listen' ? listen : connectToLoopback)(port).catch(
    () => undefined,
  );
  // While a socket waits for the parent to take it, Node does not tell of the parent's end. So none keeps this alive.
  handle?.unref();
  // Node closes its own copy of a socket that it has sent, but not that of a server.
  process.send?.({ id }, handle, {}, () => handle && 'close' in handle && handle.close());
});
process.on('disconnect', () => process.exit());
