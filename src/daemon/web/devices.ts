import { eq } from 'drizzle-orm';
import { z } from 'zod';
import type { Callers } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { digestOf } from '../../lib/digest.ts';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { startsWith, theOnly } from '../../system/db/by-prefix.ts';
import type { Db } from '../../system/db/store.ts';
import { newToken } from '../../system/home/create.ts';
import type { WebContext } from './listener.ts';
import type { Sessions } from './sessions.ts';
import { devices } from './tables.ts';

/** Each has a code of its own, so that `muxcrew web` does not void a QR code that is on screen. */
export const PAIRINGS = ['web', 'phone'] as const;
const USE_NOTED_MS = 60_000;

export const pairingRequest = z.strictObject({
  code: z.string().trim().max(100),
  name: z.string().trim().min(1).max(60),
  token: z.string().max(200).optional().describe('Its old one, so that it stays one device'),
});

/** Trades a one-time code for a token, of which only the digest is kept. */
export async function pairDevice(
  { pairing, store }: WebContext,
  sessions: Sessions,
  { code, name, token: old }: z.output<typeof pairingRequest>,
): Promise<{ token: string }> {
  if (!PAIRINGS.some((purpose) => pairing.redeem(purpose, code)))
    throw new Refusal(
      'unauthorized',
      'That code is wrong, used or over ten minutes old. For a new one, run: muxcrew phone',
    );
  const token = newToken();
  const known = await sessions.find(old ?? '');
  await store.transact(async (tx) => {
    const tokenDigest = digestOf(token);
    const id = known?.id ?? newId();
    await tx.db
      .insert(devices)
      .values({ id, name, tokenDigest })
      .onConflictDoUpdate({ target: devices.id, set: { tokenDigest, publicKey: null } });
    tx.emit({ jobId: null }, { type: 'device.paired', deviceId: id });
  });
  return { token };
}

export async function findDevice(db: Db, prefix: string) {
  const found = await db.select().from(devices).where(startsWith(devices.id, prefix));
  return theOnly(found, 'device', prefix, 'muxcrew phone ls');
}

export async function deviceWithToken(
  { store }: Context,
  sessions: Sessions,
  token: string,
): Promise<Callers['person'] | undefined> {
  const device = await sessions.find(token);
  if (!device) return undefined;
  if (Date.now() - device.usedAt.getTime() > USE_NOTED_MS)
    await store.transact(({ db }) => db.update(devices).set({ usedAt: new Date() }).where(eq(devices.id, device.id)));
  return { kind: 'person', name: device.name, surface: 'page', deviceId: device.id };
}
