// Whatever takes the page's port while the daemon is away can read what a browser has stored, and what it sends. So a
// browser keeps only a key that cannot be read out. With that it gets a token, which ends when this listener does.
import { createHmac, createPublicKey, randomBytes, timingSafeEqual, verify } from 'node:crypto';
import { eq } from 'drizzle-orm';
import { z } from 'zod';
import type { Context } from '../../core/context.ts';
import { digestOf } from '../../lib/digest.ts';
import { Refusal } from '../../lib/refusal.ts';
import { newToken } from '../../system/home/create.ts';
import { devices } from './tables.ts';

const CHALLENGE_LIFE_MS = 60_000;
const base64 = z.base64().max(500);

export const keyRequest = z.strictObject({ token: z.string().max(200), publicKey: base64 });
export const sessionRequest = z.strictObject({
  deviceId: z.string().max(64),
  challenge: z.string().max(200),
  signature: base64,
});

const signedOut = () => new Refusal('unauthorized', 'This device is not paired. For a code, run: muxcrew phone');

function readKey(publicKey: string) {
  try {
    const key = createPublicKey({ key: Buffer.from(publicKey, 'base64'), format: 'der', type: 'spki' });
    if (key.asymmetricKeyDetails?.namedCurve === 'prime256v1') return key;
  } catch {}
  throw new Refusal('invalid', 'publicKey must be a P-256 key, as SPKI in base64.');
}

export class Sessions {
  private readonly secret = randomBytes(32);
  private readonly store: Context['store'];

  constructor({ store }: Context) {
    this.store = store;
  }

  /** Takes a device's key in exchange for the token that pairing gave it, which then ends. */
  async takeKey({ token, publicKey }: z.output<typeof keyRequest>, port: number) {
    readKey(publicKey);
    const [device] = await this.store.transact(({ db }) =>
      db
        .update(devices)
        .set({ publicKey, port, tokenDigest: digestOf(newToken()) })
        .where(eq(devices.tokenDigest, digestOf(token)))
        .returning(),
    );
    if (!device) throw new Refusal('missing', 'No device has that token.');
    return { deviceId: device.id, token: this.tokenOf(device) };
  }

  challenge(): { challenge: string } {
    return { challenge: this.sealed(`challenge.${Date.now()}`) };
  }

  /** `port` is where this listener is. While it is elsewhere, another program may be serving the device's own port. */
  async open({ deviceId, challenge, signature }: z.output<typeof sessionRequest>, port: number) {
    const [kind, at] = challenge.split('.');
    if (
      !isSame(challenge, this.sealed(`${kind}.${at}`)) ||
      kind !== 'challenge' ||
      Date.now() - Number(at) > CHALLENGE_LIFE_MS
    )
      throw new Refusal('conflict', 'That challenge is too old. Try again.');
    const [device] = await this.store.db.select().from(devices).where(eq(devices.id, deviceId));
    if (!device?.publicKey || device.port !== port) throw signedOut();
    const key = { key: readKey(device.publicKey), dsaEncoding: 'ieee-p1363' } as const;
    if (!verify('sha256', Buffer.from(challenge), key, Buffer.from(signature, 'base64'))) throw signedOut();
    return { token: this.tokenOf(device) };
  }

  /** The device whose token this is, of either kind. */
  async find(token: string) {
    const [kind, id = ''] = token.split('.');
    const which = kind === 'session' ? eq(devices.id, id) : eq(devices.tokenDigest, digestOf(token));
    const [device] = await this.store.db.select().from(devices).where(which);
    return device && (kind !== 'session' || isSame(token, this.tokenOf(device))) ? device : undefined;
  }

  /** Pairing again changes the digest, and so ends the earlier sessions. */
  private tokenOf({ id, tokenDigest }: typeof devices.$inferSelect): string {
    return this.sealed(`session.${id}`, tokenDigest);
  }

  private sealed(text: string, unsaid = ''): string {
    return `${text}.${createHmac('sha256', this.secret).update(`${text} ${unsaid}`).digest('base64url')}`;
  }
}

const isSame = (one: string, other: string) =>
  timingSafeEqual(Buffer.from(digestOf(one)), Buffer.from(digestOf(other)));
