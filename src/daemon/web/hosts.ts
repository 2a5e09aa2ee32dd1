import type { IncomingHttpHeaders } from 'node:http';
import { hostname, networkInterfaces } from 'node:os';
import type { HomeSettings } from '../../core/config/schema.ts';
import { Refusal } from '../../lib/refusal.ts';

export type WebSettings = NonNullable<HomeSettings['web']>;

export const LOOPBACK = '127.0.0.1';
const OWN_NAMES = ['localhost', LOOPBACK, '[::1]'];

export const isWide = ({ host = LOOPBACK }: WebSettings) => !host.startsWith('127.') && host !== '::1';
export const isEverywhere = ({ host }: WebSettings) => host === '0.0.0.0' || host === '::';
export const inBrackets = (address: string) => (address.includes(':') ? `[${address}]` : address);

export function outerAddresses(): string[] {
  const all = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return all
    .filter(({ internal }) => !internal)
    .sort((a, b) => a.family.localeCompare(b.family))
    .map(({ address }) => inBrackets(address));
}

/** Another site can point a name of its own at this machine, or have a browser send a request here. Both show in the headers. */
export function requireOwnSite(settings: WebSettings, { host = '', origin }: IncomingHttpHeaders): void {
  const published = settings.url ? new URL(settings.url) : undefined;
  const name = host.replace(/:\d+$/, '').toLowerCase();
  const machine = isWide(settings)
    ? [hostname().toLowerCase(), `${hostname().toLowerCase()}.local`, ...outerAddresses()]
    : [];
  if (![...OWN_NAMES, ...machine, inBrackets(settings.host ?? LOOPBACK), published?.hostname].includes(name))
    throw new Refusal(
      'forbidden',
      'This is not an address that muxcrew knows as its own. If it is, run: muxcrew config set web.url ADDRESS',
    );
  if (origin !== undefined && ![`http://${host}`, `https://${host}`, published?.origin].includes(origin))
    throw new Refusal('forbidden', 'Requests from other sites are refused.');
}
