import type { Duplex } from 'node:stream';

/**
 * Drops the whole connection when its input ends. Left alone, Node's HTTP/2 would begin to close the output and go on
 * writing to it, and would end this process with a failed assertion.
 */
export function dropAtEnd(connection: Duplex, session: { destroy(): void }): void {
  connection.once('end', () => {
    session.destroy();
    connection.destroy();
  });
}
