import { Refusal } from '../../lib/refusal.ts';

/** Those of Chrome, Chromium, Firefox, Safari and Edge. */
const HOSTS = [
  /^fcm\.googleapis\.com$/,
  /^jmt17\.google\.com$/,
  /\.push\.services\.mozilla\.com$/,
  /\.push\.apple\.com$/,
  /\.notify\.windows\.com$/,
];

/**
 * A device names the address that the daemon will call, so only known push services pass. One more can be named in the
 * daemon's environment, which no request can change.
 */
export function requirePushService(endpoint: string): URL {
  const address = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (address?.protocol !== 'https:' || address.username || address.password)
    throw new Refusal('invalid', "A push service's address starts with https://, and has no user or password.");
  const own = process.env.MUXCREW_PUSH_SERVICE?.replace(/\/$/, '');
  if (address.origin === own || HOSTS.some((host) => host.test(address.host))) return address;
  throw new Refusal(
    'invalid',
    `${address.host} is not a push service that muxcrew knows. If you trust it, start the daemon with MUXCREW_PUSH_SERVICE=${address.origin}`,
  );
}
