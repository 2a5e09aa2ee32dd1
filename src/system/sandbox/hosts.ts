// How hosts are named in rules and on cards.

const LOOPBACK = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[?::1?\]?)$/;

/** A web server is known by its host alone, and anything else by its port too. */
export function hostKey(host: string, port: number): string {
  const name = host.toLowerCase().replace(/\.$/, '');
  if (LOOPBACK.test(name)) return `localhost:${port}`;
  return port === 80 || port === 443 ? name : `${name}:${port}`;
}

/** Undefined if the text is no address. */
export function hostKeyOf(address: string): string | undefined {
  const url = address.includes('://') ? address : `https://${address}`;
  if (!URL.canParse(url)) return undefined;
  const { hostname, port, protocol } = new URL(url);
  return hostKey(hostname, Number(port) || (protocol === 'http:' ? 80 : 443));
}

/** An entry that starts with `*.` stands for all the names below it. */
export function coversHost(entry: string, key: string): boolean {
  return entry.startsWith('*.')
    ? key.endsWith(entry.slice(1).toLowerCase())
    : entry === key || hostKeyOf(entry) === key;
}
