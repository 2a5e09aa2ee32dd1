import { existsSync, readFileSync } from 'node:fs';
import type { Context } from '../../core/context.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { replaceFile } from '../../system/home/durable.ts';
import { pushSubscriptions } from './tables.ts';

export interface PushKeys {
  publicKey: string;
  privateKey: string;
}

const withLock = createKeyedLock();

/** The VAPID keys, by which a push service knows this daemon. They are made at first need. */
export function pushKeysOf({ home, store }: Context): Promise<PushKeys> {
  return withLock('keys', async () => {
    const stored = existsSync(home.pushKeys) ? readFileSync(home.pushKeys, 'utf8') : '';
    const { publicKey, privateKey } = parseObject(stored) ?? {};
    if (typeof publicKey === 'string' && typeof privateKey === 'string') return { publicKey, privateKey };
    // A subscription works only with the keys that it was made for.
    await store.transact(async (tx) => {
      for (const { deviceId } of await tx.db.delete(pushSubscriptions).returning())
        tx.emit({ jobId: null }, { type: 'device.push', deviceId });
    });
    const keys = (await import('web-push')).generateVAPIDKeys();
    replaceFile(home.pushKeys, JSON.stringify(keys));
    return keys;
  });
}
