import { eq } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { NOTICE_TIMES } from '../../core/config/notices.ts';
import { Refusal } from '../../lib/refusal.ts';
import { pushSubscriptions } from '../notices/tables.ts';
import { findDevice, PAIRINGS, pairingRequest } from './devices.ts';
import type { WebContext } from './listener.ts';
import { devices } from './tables.ts';

const deviceView = z.object({
  id: z.string(),
  name: z.string(),
  createdAt: z.iso.datetime(),
  usedAt: z.iso.datetime(),
  isCaller: z.boolean(),
});

function viewDevice({ id, name, createdAt, usedAt }: typeof devices.$inferSelect, callerId: string | undefined) {
  return { id, name, createdAt: createdAt.toISOString(), usedAt: usedAt.toISOString(), isCaller: id === callerId };
}

export const webOperations = {
  'devices.offer': defineOperation({
    summary: 'Make a link with a one-time code that signs a browser in',
    input: z.strictObject({ purpose: z.enum(PAIRINGS) }),
    output: z.object({
      link: z.string(),
      code: z.string(),
      isReachable: z.boolean().describe('From other machines'),
      warning: z.string().nullable(),
    }),
    async handle(context: WebContext, { purpose }, { deviceId }) {
      if (deviceId)
        throw new Refusal('forbidden', 'A device cannot pair another. On the machine itself, run: muxcrew phone');
      await context.config.read();
      const { localUrl, url, fault, isReachable, warning } = await context.page.status(context);
      if (fault) throw new Refusal('unavailable', fault);
      const code = context.pairing.offer(purpose);
      // What follows the # is never sent in a request, so no proxy logs it.
      return { link: `${purpose === 'web' ? localUrl : url}/#pair=${code}`, code, isReachable, warning };
    },
  }),

  'devices.list': defineOperation({
    summary: 'List the browsers that are signed in',
    input: z.strictObject({}),
    output: z.array(
      deviceView.extend({
        push: z.enum([...NOTICE_TIMES, 'off']).describe('When Web Push tells it of a decision'),
        pushFault: z.string().nullable().describe('Why the last message did not reach its push service'),
      }),
    ),
    async handle({ store }, _input, { deviceId }) {
      const rows = await store.db
        .select({ device: devices, subscription: pushSubscriptions })
        .from(devices)
        .leftJoin(pushSubscriptions, eq(pushSubscriptions.deviceId, devices.id))
        .orderBy(devices.createdAt);
      return rows.map(({ device, subscription }) => ({
        ...viewDevice(device, deviceId),
        push: subscription?.timing ?? ('off' as const),
        pushFault: subscription?.fault ?? null,
      }));
    },
  }),

  'devices.rename': defineOperation({
    summary: 'Name a browser. Its answers and comments go under that name',
    input: z.strictObject({ id: inputs.id, name: pairingRequest.shape.name }),
    output: deviceView,
    handle: ({ store }, { id, name }, { deviceId }) =>
      store.transact(async (tx) => {
        const device = await findDevice(tx.db, id);
        await tx.db.update(devices).set({ name }).where(eq(devices.id, device.id));
        tx.emit({ jobId: null }, { type: 'device.renamed' });
        return viewDevice({ ...device, name }, deviceId);
      }),
  }),

  'devices.revoke': defineOperation({
    summary: 'Sign a browser out, at once',
    input: z.strictObject({ id: inputs.id }),
    output: deviceView,
    handle: ({ store }, { id }, { deviceId }) =>
      store.transact(async (tx) => {
        const device = await findDevice(tx.db, id);
        await tx.db.delete(devices).where(eq(devices.id, device.id));
        tx.emit({ jobId: null }, { type: 'device.revoked', deviceId: device.id });
        return viewDevice(device, deviceId);
      }),
  }),
};
