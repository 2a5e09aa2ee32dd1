import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP relay on loopback that stands for a slow or failing network. */
export class Relay {
  private sockets = new Set();
  private isFrozen = false;

  /** `latencyMs` is added to a round trip, half of it each way. */
  static async start(targetPort, { latencyMs = 0 } = {}) {
    const relay = new Relay();
    relay.server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
      const far = connect({ port: targetPort, host: '127.0.0.1', allowHalfOpen: true, noDelay: true });
      relay.forward(near, far, latencyMs / 2);
      relay.forward(far, near, latencyMs / 2);
    });
    await once(relay.server.listen(0, '127.0.0.1'), 'listening');
    relay.port = relay.server.address().port;
    return relay;
  }

  private forward(from, to, delayMs) {
    const later = (step) => (delayMs > 0 ? setTimeout(step, delayMs) : step());
    this.sockets.add(from);
    from.on('data', (bytes) => later(() => to.write(bytes)));
    from.on('end', () => later(() => to.end()));
    from.on('error', () => later(() => to.destroy()));
    from.on('close', () => this.sockets.delete(from));
    if (this.isFrozen) from.pause();
  }

  /** Passes nothing on and closes nothing, as when a laptop sleeps. */
  freeze() {
    this.isFrozen = true;
    for (const socket of this.sockets) socket.pause();
  }

  thaw() {
    this.isFrozen = false;
    for (const socket of this.sockets) socket.resume();
  }

  /** Ends the open connections. New ones are still taken. */
  cut() {
    for (const socket of this.sockets) socket.destroy();
  }

  async close() {
    this.cut();
    await new Promise((resolve) => this.server.close(resolve));
  }
}
