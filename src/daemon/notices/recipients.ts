import { DEFAULT_WAIT_SECONDS } from '../../core/config/notices.ts';
import type { WebContext } from '../web/listener.ts';
import { maskNotice, type Notice } from './notice.ts';
import { postNotice } from './post.ts';
import { pushNotice } from './push.ts';
import { pushSubscriptions } from './tables.ts';

export const TARGETS = ['ntfy', 'webhook', 'push'] as const;

export interface Recipient {
  target: (typeof TARGETS)[number];
  /** Names its cursor. */
  key: string;
  /** How long a decision must stay open before this recipient hears of it. */
  waitMs: number;
  /** It throws if the notice should be sent again. It gives the fault if that would be of no use. */
  send(notice: Notice): Promise<string | undefined>;
}

export const keyOfDevice = (id: string) => `push ${id}`;

export async function listRecipients(context: WebContext): Promise<Recipient[]> {
  const { notices = {} } = await context.config.current();
  const waitMs = 1000 * (notices.wait_seconds ?? DEFAULT_WAIT_SECONDS);
  // A webhook is read by a program, which no notice disturbs and which may want to answer at once.
  const waits = { ntfy: notices.ntfy_when === 'now' ? 0 : waitMs, webhook: 0 };
  const addresses = (['ntfy', 'webhook'] as const).filter((target) => notices[target]);
  const subscriptions = await context.store.db.select().from(pushSubscriptions);
  return [
    ...addresses.map(
      (target): Recipient => ({
        target,
        key: target,
        waitMs: waits[target],
        send: async (notice) => void (await postNotice(context, target, await maskNotice(notice))),
      }),
    ),
    ...subscriptions.map(
      (subscription): Recipient => ({
        target: 'push',
        key: keyOfDevice(subscription.deviceId),
        waitMs: subscription.timing === 'now' ? 0 : waitMs,
        send: async (notice) => pushNotice(context, subscription.deviceId, await maskNotice(notice)),
      }),
    ),
  ];
}
