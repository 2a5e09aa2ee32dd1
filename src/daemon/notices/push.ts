import { eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { digestOf } from '../../lib/digest.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { headingOf, type Notice } from './notice.ts';
import { isSuccess, post } from './post.ts';
import { type PushKeys, pushKeysOf } from './push-keys.ts';
import { requirePushService } from './push-services.ts';
import { type PushSubscription, pushSubscriptions } from './tables.ts';

/** What the page's service worker gets. */
export interface PushMessage {
  title: string;
  body: string;
  path: string;
  /** A notification takes the place of an earlier one with the same tag. */
  tag: string;
}

/** How long a push service keeps a message for a device that is off. */
const KEPT_SECONDS = 86_400;
/** VAPID needs a contact, and Apple refuses one on localhost. */
const NO_CONTACT = 'mailto:muxcrew@example.com';
const HAS_ENDED = "Its subscription has ended. Turn notifications on again in the page's Settings.";
const ENDED = [404, 410];
/** The message itself is refused, so sending it again would only hold up those behind it. */
const REFUSED = [400, 413];

/** It throws if the notice should be sent again. It gives the fault if that would be of no use. */
export async function pushNotice(context: Context, deviceId: string, notice: Notice): Promise<string | undefined> {
  const keys = await pushKeysOf(context);
  // Read for each notice, so that a device which is revoked gets none of those that were held up.
  const [subscription] = await context.store.db
    .select()
    .from(pushSubscriptions)
    .where(eq(pushSubscriptions.deviceId, deviceId));
  if (!subscription) return HAS_ENDED;
  const status = await send(context, subscription, keys, notice).catch(async (error) => {
    await noteFault(context, subscription, messageOf(error));
    throw error;
  });
  if (ENDED.includes(status)) {
    await context.store.transact(async (tx) => {
      await tx.db.delete(pushSubscriptions).where(eq(pushSubscriptions.endpoint, subscription.endpoint));
      tx.emit({ jobId: null }, { type: 'device.push', deviceId: subscription.deviceId });
    });
    return HAS_ENDED;
  }
  const fault = isSuccess(status) ? null : `${new URL(subscription.endpoint).host} answered ${status}.`;
  await noteFault(context, subscription, fault);
  if (fault && !REFUSED.includes(status)) throw new Refusal('unavailable', fault);
  return fault ?? undefined;
}

async function send(
  context: Context,
  { endpoint, publicKey, authSecret }: PushSubscription,
  keys: PushKeys,
  notice: Notice,
) {
  const address = requirePushService(endpoint);
  const [{ generateRequestDetails }, { web }] = await Promise.all([import('web-push'), context.config.current()]);
  const contact = /^https:\/\/(?!localhost).*/.exec(web?.url ?? '')?.[0] ?? NO_CONTACT;
  const message: PushMessage = { title: headingOf(notice), body: notice.message, path: notice.path, tag: notice.id };
  const { headers, body } = generateRequestDetails(
    { endpoint, keys: { p256dh: publicKey, auth: authSecret } },
    JSON.stringify(message),
    {
      vapidDetails: { ...keys, subject: contact },
      TTL: KEPT_SECONDS,
      urgency: 'high',
      // A repeat replaces the message if the push service still holds it.
      topic: digestOf(notice.id).slice(0, 32),
    },
  );
  return post(address, headers, body && new Uint8Array(body));
}

async function noteFault({ store }: Context, subscription: PushSubscription, fault: string | null): Promise<void> {
  if (fault === subscription.fault) return;
  await store.transact(async (tx) => {
    await tx.db.update(pushSubscriptions).set({ fault }).where(eq(pushSubscriptions.endpoint, subscription.endpoint));
    tx.emit({ jobId: null }, { type: 'device.push', deviceId: subscription.deviceId });
  });
}
