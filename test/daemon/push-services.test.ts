import { expect, test } from 'vitest';
import { requirePushService } from '../../src/daemon/notices/push-services.ts';

// Nothing is sent: this only reads addresses.
test.for([
  'https://fcm.googleapis.com/fcm/send/abc',
  'https://updates.push.services.mozilla.com/wpush/v2/abc',
  'https://web.push.apple.com/abc',
  'https://wns2-par02p.notify.windows.com/w/?token=abc',
])('%s is a push service', (endpoint) => {
  expect(requirePushService(endpoint).href).toBe(endpoint);
});

test.for([
  'https://localhost/',
  'https://fcm.googleapis.com.example/',
  'https://fcm.googleapis.com:8443/',
  'https://fcm.googleapis.com@localhost/',
  'https://localhost/.push.apple.com',
  'http://web.push.apple.com/',
])('%s is none', (endpoint) => {
  expect(() => requirePushService(endpoint)).toThrow(/push service/);
});
