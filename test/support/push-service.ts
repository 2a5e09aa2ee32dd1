import { createDecipheriv, createECDH, createPublicKey, hkdfSync, randomBytes, verify } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import which from 'which';

const DAY_SECONDS = 86_400;

/**
 * A push service and the browsers behind it, written from RFC 8030, 8291 and 8292 with none of the sender's code. It
 * was never compared with a real one.
 */
export class PushService {
  /** Why requests were refused. */
  rejected = [];
  private subscriptions = new Map();

  static async start(box) {
    const [key, certificate] = [box.path('key'), box.path('certificate')];
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=push -addext subjectAltName=IP:127.0.0.1';
    await box.exec(which.sync('openssl'), [...request.split(' '), '-keyout', key, '-out', certificate], {
      reject: true,
    });
    const service = new PushService();
    service.server = createServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (incoming, response) =>
      service.serve(incoming, response),
    );
    await once(service.server.listen(0, '127.0.0.1'), 'listening');
    service.origin = `https://127.0.0.1:${service.server.address().port}`;
    /** With this environment a daemon takes it for a push service. */
    service.env = { MUXCREW_PUSH_SERVICE: service.origin, NODE_EXTRA_CA_CERTS: certificate };
    return service;
  }

  /** As a browser does. Set `status` on the result to have its messages answered with that. */
  subscribe(serverKey) {
    const path = `/send/${randomBytes(8).toString('hex')}`;
    const [pair, auth] = [createECDH('prime256v1'), randomBytes(16)];
    const keys = { p256dh: pair.generateKeys('base64url'), auth: auth.toString('base64url') };
    const subscription = {
      serverKey,
      pair,
      auth,
      json: { endpoint: this.origin + path, keys },
      messages: [],
      tries: 0,
    };
    this.subscriptions.set(path, subscription);
    return subscription;
  }

  close() {
    this.server.closeAllConnections();
    this.server.close();
  }

  private async serve(request, response) {
    const { headers, url } = request;
    const subscription = this.subscriptions.get(url);
    try {
      const body = await buffer(request);
      subscription.tries++;
      if (subscription.status) return response.writeHead(subscription.status, subscription.headers).end();
      this.checkVapid(headers.authorization, subscription.serverKey);
      must(/^\d+$/.test(headers.ttl), 'TTL');
      must(/^[\w-]{1,32}$/.test(headers.topic), 'Topic');
      must(headers['content-encoding'] === 'aes128gcm' && body.length <= 4096, 'the encoding or the size');
      subscription.messages.push(JSON.parse(decrypt(body, subscription)));
      response.writeHead(201).end();
    } catch (error) {
      this.rejected.push(`${url}: ${error.message}`);
      response.writeHead(400).end();
    }
  }

  private checkVapid(authorization, serverKey) {
    const [, head, claims, signature, sentKey] = /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+), ?k=([\w-]+)$/.exec(
      authorization,
    );
    must(sentKey === serverKey, "the server's key");
    const point = Buffer.from(serverKey, 'base64url');
    const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString('base64url'));
    const key = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
    const signed = Buffer.from(`${head}.${claims}`);
    must(
      verify('sha256', signed, { key, dsaEncoding: 'ieee-p1363' }, Buffer.from(signature, 'base64url')),
      'the signature',
    );
    const { aud, exp, sub } = JSON.parse(Buffer.from(claims, 'base64url'));
    const left = exp - Date.now() / 1000;
    must(aud === this.origin && left > 0 && left <= DAY_SECONDS && /^(mailto|https):/.test(sub), 'the claims');
  }
}

function must(holds, what) {
  if (!holds) throw new Error(`wrong: ${what}`);
}

function decrypt(body, { pair, auth }) {
  const [salt, senderKey, record] = [
    body.subarray(0, 16),
    body.subarray(21, 21 + body[20]),
    body.subarray(21 + body[20]),
  ];
  const info = Buffer.concat([Buffer.from('WebPush: info\0'), pair.getPublicKey(), senderKey]);
  const secret = Buffer.from(hkdfSync('sha256', pair.computeSecret(senderKey), auth, info, 32));
  const derive = (name, length) => Buffer.from(hkdfSync('sha256', secret, salt, `Content-Encoding: ${name}\0`, length));
  const decipher = createDecipheriv('aes-128-gcm', derive('aes128gcm', 16), derive('nonce', 12));
  decipher.setAuthTag(record.subarray(-16));
  const padded = Buffer.concat([decipher.update(record.subarray(0, -16)), decipher.final()]);
  return padded.subarray(0, padded.lastIndexOf(2)).toString();
}
