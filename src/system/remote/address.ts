import { isIPv6 } from 'node:net';
import { Refusal } from '../../lib/refusal.ts';

export interface SshAddress {
  kind: 'ssh';
  user: string | undefined;
  /** A name, an alias of the person's ssh config, or an IP address without brackets. */
  host: string;
  port: number | undefined;
  /** Absolute, or starting with `~`. */
  folder: string;
}

export interface NomadAddress {
  kind: 'nomad';
  /** The URL of Nomad's API. Without it NOMAD_ADDR holds. */
  server: string | undefined;
  namespace: string | undefined;
  region: string | undefined;
  pool: string | undefined;
  datacenter: string | undefined;
  class: string | undefined;
  user: string | undefined;
  /** For one job, in MHz. */
  cpu: number;
  /** For one job, in MB. */
  memory: number;
}

const LONGEST_ADDRESS = 500;
const NOMAD_KEYS = ['namespace', 'region', 'pool', 'datacenter', 'class', 'cpu', 'memory', 'user', 'tls'];
// ssh puts names into the shell lines of a ProxyCommand, and would take one that starts with a dash for an option.
const NAME = /^\w[\w.-]*$/;
const USER = /^\w[\w.@-]*$/;

/** Reads the address of a host. A refusal never repeats the address, which may hold a password. */
export function parseAddress(text: string): SshAddress | NomadAddress {
  if (text.length > LONGEST_ADDRESS) refuse(`An address has at most ${LONGEST_ADDRESS} characters.`);
  const [, scheme, authority = '', path = '', query] = /^(ssh|nomad):\/\/([^/?]*)([^?]*)(?:\?(.*))?$/.exec(text) ?? [];
  if (!scheme) refuse('An address is ssh://[user@]host[:port][/folder] or nomad://[host:port].');
  return scheme === 'ssh' ? parseSsh(authority, path, query) : parseNomad(authority, path, query);
}

function parseSsh(authority: string, path: string, query: string | undefined): SshAddress {
  if (query !== undefined) refuse('An ssh address takes no options. Put them in ~/.ssh/config.');
  const at = authority.lastIndexOf('@');
  const user = at < 0 ? undefined : authority.slice(0, at);
  if (user?.includes(':')) refuse('An address cannot hold a password. Use a key: ssh-copy-id HOST');
  if (user !== undefined && !USER.test(user)) refuse('A user name has only letters, digits and . _ - @');
  return { kind: 'ssh', user, ...parseHost(authority.slice(at + 1)), folder: parseFolder(path) };
}

function parseHost(text: string): { host: string; port: number | undefined } {
  const [, bracketed, name = '', port] = /^(?:\[(.*)\]|([^:]*))(?::([^:]*))?$/.exec(text) ?? [];
  if (!(bracketed === undefined ? NAME.test(name) : isIPv6(bracketed)))
    refuse('The address needs a host: a name of letters, digits and . _ -, or an IP address (IPv6 in brackets).');
  return { host: bracketed ?? name, port: port === undefined ? undefined : parseNumber('The port', port, 1, 65_535) };
}

function parseFolder(path: string): string {
  const folder = path.replace(/^\/~(?=\/|$)/, '~').replace(/\/+$/, '');
  if (folder === '') return '~/.muxcrew-worker';
  if (folder === '~' || /\p{Cc}|\/\.\.(\/|$)|^\/~/u.test(folder))
    refuse('Name a folder of its own for the worker, such as /srv/muxcrew or /~/muxcrew, without "..".');
  return folder;
}

function parseNomad(authority: string, path: string, query = ''): NomadAddress {
  const options = new URLSearchParams(query);
  if (authority.includes('@') || options.has('token'))
    refuse('An address cannot hold a token or a password. Set NOMAD_TOKEN, as for the nomad command.');
  if (path.length > 1) refuse('A Nomad address has no folder. Each job works inside its own allocation.');
  for (const [key, value] of options) {
    if (!NOMAD_KEYS.includes(key))
      refuse(`A Nomad address has no option ${JSON.stringify(key)}. It has: ${NOMAD_KEYS.join(', ')}.`);
    if (options.getAll(key).length > 1) refuse(`The option ${key} is given twice.`);
    if (!NAME.test(value)) refuse(`The option ${key} needs a value of letters, digits and . _ -`);
  }
  const option = (key: string) => options.get(key) ?? undefined;
  return {
    kind: 'nomad',
    server: parseServer(authority, option('tls')),
    namespace: option('namespace'),
    region: option('region'),
    pool: option('pool'),
    datacenter: option('datacenter'),
    class: option('class'),
    user: option('user'),
    cpu: parseNumber('cpu (in MHz)', option('cpu') ?? '1000', 1, 1_000_000),
    memory: parseNumber('memory (in MB)', option('memory') ?? '2048', 10, 10_000_000),
  };
}

function parseServer(authority: string, tls: string | undefined): string | undefined {
  if (tls !== undefined && !/^(true|false|1|0)$/.test(tls)) refuse('The option tls is true or false.');
  if (authority === '' && tls !== undefined) refuse('The option tls needs a host. Without one, NOMAD_ADDR decides.');
  if (authority === '') return undefined;
  const { host, port = 4646 } = parseHost(authority);
  return `${tls === 'true' || tls === '1' ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

function parseNumber(what: string, text: string, least: number, most: number): number {
  const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  return value >= least && value <= most ? value : refuse(`${what} is a whole number from ${least} to ${most}.`);
}

function refuse(words: string): never {
  throw new Refusal('invalid', words, { address: words });
}
