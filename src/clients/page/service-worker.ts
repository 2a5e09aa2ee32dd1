// Shows Web Push messages. It handles no request and keeps nothing, so the page always comes from the daemon.
import type { PushMessage } from '../../daemon/notices/push.ts';

// TypeScript's types for workers cannot be loaded beside those of the DOM.
interface Tab {
  url: string;
  focus(): Promise<Tab>;
  navigate(url: string): Promise<Tab | null>;
}
interface WorkerEvents {
  install: unknown;
  activate: unknown;
  push: { data: { json(): PushMessage } | null };
  notificationclick: { notification: Notification };
}
declare const self: {
  location: Location;
  registration: ServiceWorkerRegistration;
  clients: {
    matchAll(options: { type: 'window' }): Promise<Tab[]>;
    openWindow(url: string): Promise<Tab | null>;
    claim(): Promise<void>;
  };
  skipWaiting(): Promise<void>;
  addEventListener<Type extends keyof WorkerEvents>(
    type: Type,
    listener: (event: WorkerEvents[Type] & { waitUntil(work: Promise<unknown>): void }) => void,
  ): void;
};

self.addEventListener('install', (event) => event.waitUntil(self.skipWaiting()));
self.addEventListener('activate', (event) => event.waitUntil(takeOver()));
self.addEventListener('push', (event) => event.waitUntil(show(event.data)));
self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(openPath(event.notification.data));
});

/** Another program may have left the worker before this one while it had the port, so its tabs are loaded afresh. */
async function takeOver(): Promise<void> {
  const inherited = await self.clients.matchAll({ type: 'window' });
  await self.clients.claim();
  // Not awaited, since a tab loads only once this worker is active.
  for (const tab of inherited) void tab.navigate(tab.url.replace(/#.*/, '')).catch(() => {});
}

/** Safari ends a subscription whose messages show nothing, so even one that cannot be read is shown. */
function show(data: WorkerEvents['push']['data']): Promise<void> {
  const { title = 'muxcrew', body = 'Something needs you.', path = '/', tag } = read(data);
  return self.registration.showNotification(title, { body, tag, data: path, icon: '/icon.png' });
}

function read(data: WorkerEvents['push']['data']): Partial<PushMessage> {
  try {
    return data?.json() ?? {};
  } catch {
    return {};
  }
}

async function openPath(path: string): Promise<void> {
  const { origin } = self.location;
  const wanted = new URL(path, origin);
  const url = wanted.origin === origin ? wanted.href : origin;
  const tabs = await self.clients.matchAll({ type: 'window' });
  const tab = tabs.find((one) => one.url === url) ?? (await tabs[0]?.navigate(url).catch(() => null));
  await (tab ? tab.focus() : self.clients.openWindow(url));
}
