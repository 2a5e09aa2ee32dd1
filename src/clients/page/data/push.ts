// This browser's side of Web Push.
import { call, type Input } from './api.ts';

const BLOCKED =
  "Notifications are blocked for this page. Allow them in the browser's settings for this site, then come back here.";

/** Why this browser cannot take Web Push as things are, with the way out. */
export function findObstacle(): string | undefined {
  if (!isSecureContext)
    return 'Browsers allow notifications only over HTTPS, and this page came over plain HTTP. Put Tailscale or a TLS proxy in front of it.';
  // An iPad calls itself a Mac.
  const isIos = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
  const hasPush = 'serviceWorker' in navigator && 'PushManager' in window && 'Notification' in window;
  if (!hasPush && isIos)
    return 'On an iPhone or iPad, notifications need iOS 16.4 and the page on the Home Screen. Tap Share, then Add to Home Screen, and open it from there.';
  if (!hasPush) return 'This browser has no Web Push, or has it turned off, as some do in a private window.';
  return Notification.permission === 'denied' ? BLOCKED : undefined;
}

export async function currentSubscription(): Promise<PushSubscription | null> {
  return (await (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription()) ?? null;
}

/** Gives the address of the new subscription. Safari asks for the permission only straight after a tap. */
export async function subscribe(publicKey: string, when: Input<'push.subscribe'>['when']): Promise<string> {
  const permission = await Notification.requestPermission();
  if (permission !== 'granted')
    throw new Error(
      permission === 'denied' ? BLOCKED : 'The browser was not allowed to notify. Try again, and allow it.',
    );
  await navigator.serviceWorker.register('/service-worker.js');
  const { pushManager } = await navigator.serviceWorker.ready;
  // One that is left over may have ended, or be for other keys.
  await (await pushManager.getSubscription())?.unsubscribe();
  const subscription = await pushManager
    .subscribe({ userVisibleOnly: true, applicationServerKey: publicKey })
    .catch((error: Error) => {
      throw new Error(`The browser could not reach its push service, or has it turned off: ${error.message}`);
    });
  const { endpoint = '', keys: { p256dh = '', auth = '' } = {} } = subscription.toJSON();
  await call('push.subscribe', { endpoint, keys: { p256dh, auth }, when });
  return endpoint;
}

export async function unsubscribe(deviceId: string): Promise<void> {
  await call('push.choose', { id: deviceId, when: 'off' });
  await (await currentSubscription())?.unsubscribe();
}
