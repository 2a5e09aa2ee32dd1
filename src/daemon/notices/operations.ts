import { ECDH } from 'node:crypto';
import { and, eq, ne } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { DEFAULT_WAIT_SECONDS, NOTICE_TIMES } from '../../core/config/notices.ts';
import { newId } from '../../lib/ids.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { lastSeq } from '../../system/db/events.ts';
import { findDevice } from '../web/devices.ts';
import type { WebContext } from '../web/listener.ts';
import { pushKeysOf } from './push-keys.ts';
import { requirePushService } from './push-services.ts';
import { keyOfDevice, listRecipients, TARGETS } from './recipients.ts';
import { noticeCursors, pushSubscriptions } from './tables.ts';

const TURN_ON = "Turn notifications on in the page's Settings, on that device.";

const bytes = (count: number) =>
  z
    .base64url()
    .max(200)
    .refine((text) => Buffer.from(text, 'base64url').length === count, `it must be ${count} bytes`);
const isOnCurve = (key: string) => orUndefined(() => ECDH.convertKey(key, 'prime256v1', 'base64url')) !== undefined;

export const noticeOperations = {
  'notices.test': defineOperation({
    summary: 'Send a notice to ntfy, the webhook and the devices that take Web Push, or to one device',
    input: z.strictObject({ deviceId: inputs.id.optional() }),
    output: z.array(z.enum(TARGETS)),
    async handle(context: WebContext, { deviceId }) {
      await context.config.read();
      const key = deviceId && keyOfDevice((await findDevice(context.store.db, deviceId)).id);
      const recipients = (await listRecipients(context)).filter((one) => !key || one.key === key);
      if (key && recipients.length === 0) throw new Refusal('missing', `It takes no notifications. ${TURN_ON}`);
      if (recipients.length === 0)
        throw new Refusal(
          'missing',
          "Turn notifications on in the page's Settings, or set notices.ntfy or notices.webhook.",
        );
      const notice = { id: newId(), kind: 'test', title: 'muxcrew', message: 'Notices work.', path: '/' };
      const faults = await Promise.all(
        recipients.map(async ({ key, send }) => {
          const fault = await send(notice).catch(messageOf);
          return fault ? [recipients.length > 1 ? `${key}: ${fault}` : fault] : [];
        }),
      );
      if (faults.flat().length > 0) throw new Refusal('unavailable', faults.flat().join('\n'));
      return [...new Set(recipients.map(({ target }) => target))];
    },
  }),

  'push.status': defineOperation({
    summary: 'Give a browser what it needs to subscribe to Web Push, and its subscription if it has one',
    input: z.strictObject({}),
    output: z.object({
      publicKey: z.string().describe('The applicationServerKey, in base64url'),
      waitSeconds: z.int(),
      deviceId: z.string().nullable(),
      subscription: z
        .object({ endpoint: z.string(), when: z.enum(NOTICE_TIMES), fault: z.string().nullable() })
        .nullable(),
    }),
    async handle(context, _input, { deviceId }) {
      const { publicKey } = await pushKeysOf(context);
      const [own] = await context.store.db
        .select({
          endpoint: pushSubscriptions.endpoint,
          when: pushSubscriptions.timing,
          fault: pushSubscriptions.fault,
        })
        .from(pushSubscriptions)
        .where(eq(pushSubscriptions.deviceId, deviceId ?? ''));
      const waitSeconds = (await context.config.current()).notices?.wait_seconds ?? DEFAULT_WAIT_SECONDS;
      return { publicKey, waitSeconds, deviceId: deviceId ?? null, subscription: own ?? null };
    },
  }),

  'push.subscribe': defineOperation({
    summary: 'Have notices pushed to the device that calls, in place of its earlier subscription',
    input: z.strictObject({
      endpoint: z.string().max(2000),
      keys: z.strictObject({ p256dh: bytes(65).refine(isOnCurve, 'it must be a P-256 key'), auth: bytes(16) }),
      when: z.enum(NOTICE_TIMES).default('wait'),
    }),
    output: z.null(),
    async handle(context, { endpoint: given, keys, when }, { deviceId }) {
      if (!deviceId)
        throw new Refusal('forbidden', 'Only a paired device can subscribe. For a code, run: muxcrew phone');
      const { href: endpoint } = requirePushService(given);
      await pushKeysOf(context);
      const row = { deviceId, endpoint, publicKey: keys.p256dh, authSecret: keys.auth, timing: when, fault: null };
      await context.store.transact(async (tx) => {
        // A browser that was paired twice has one subscription all the same.
        await tx.db
          .delete(pushSubscriptions)
          .where(and(eq(pushSubscriptions.endpoint, endpoint), ne(pushSubscriptions.deviceId, deviceId)));
        await tx.db
          .insert(pushSubscriptions)
          .values(row)
          .onConflictDoUpdate({ target: pushSubscriptions.deviceId, set: row });
        await tx.db
          .insert(noticeCursors)
          .values({ target: keyOfDevice(deviceId), seq: await lastSeq(tx.db) })
          .onConflictDoNothing();
        tx.emit({ jobId: null }, { type: 'device.push', deviceId });
      });
      return null;
    },
  }),

  'push.choose': defineOperation({
    summary: 'Choose when a device that has subscribed hears of a decision, or end its subscription',
    input: z.strictObject({ id: inputs.id, when: z.enum([...NOTICE_TIMES, 'off']) }),
    output: z.object({ id: z.string(), name: z.string(), when: z.enum([...NOTICE_TIMES, 'off']) }),
    handle: ({ store }, { id: prefix, when }) =>
      store.transact(async (tx) => {
        const { id, name } = await findDevice(tx.db, prefix);
        const own = eq(pushSubscriptions.deviceId, id);
        if (when === 'off') await tx.db.delete(pushSubscriptions).where(own);
        else if ((await tx.db.update(pushSubscriptions).set({ timing: when }).where(own).returning()).length === 0)
          throw new Refusal('conflict', `It takes no notifications. ${TURN_ON}`);
        tx.emit({ jobId: null }, { type: 'device.push', deviceId: id });
        return { id, name, when };
      }),
  }),
};
