// The key by which this browser signs in. No script can read it out, not even one that another program serves at this address.
import { get, set } from 'idb-keyval';

const STORED = 'device';
const ECDSA = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

interface Device {
  deviceId: string;
  key: CryptoKey;
}

const inBase64 = (bytes: ArrayBuffer) => btoa(String.fromCharCode(...new Uint8Array(bytes)));
const post = (path: string, body: object) =>
  fetch(`/api/${path}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });

/** Trades a lasting token for a key, and gives the token of its first session. A browser has no keys for plain HTTP beyond loopback. */
export async function tradeForKey(token: string): Promise<string> {
  if (!isSecureContext || token.startsWith('session.')) return token;
  // If the browser has no storage for a key, that must show while the token still works.
  await get(STORED);
  const { privateKey: key, publicKey } = await crypto.subtle.generateKey(ECDSA, false, ['sign']);
  const response = await post('key', { token, publicKey: inBase64(await crypto.subtle.exportKey('spki', publicKey)) });
  if (!response.ok) return token;
  const session = await response.json();
  await set(STORED, { deviceId: session.deviceId, key } satisfies Device);
  return session.token;
}

/** A new token, or null if this device is not paired. It throws while the daemon is away. */
export async function openSession(): Promise<string | null> {
  const device = await get<Device>(STORED);
  if (!device) return null;
  const { challenge } = await (await post('challenge', {})).json();
  const signature = inBase64(await crypto.subtle.sign(ECDSA, device.key, new TextEncoder().encode(challenge)));
  const response = await post('session', { deviceId: device.deviceId, challenge, signature });
  if (response.status === 401) return null;
  if (!response.ok) throw new Error('No session was opened.');
  return (await response.json()).token;
}
