import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

export interface Socket {
  isListening: boolean;
  isLoopback: boolean;
}

/** The TCP sockets on a local port. One that has closed stays listed for half a minute or more. */
export const socketsOn: (port: number) => Socket[] = process.platform === 'linux' ? fromProcfs : fromNetstat;

function fromProcfs(port: number): Socket[] {
  const tables = ['/proc/net/tcp', '/proc/net/tcp6'].filter(existsSync).map((file) => readFileSync(file, 'latin1'));
  return [...tables.join('').matchAll(/^ *\d+: (\w+):(\w{4}) \S+ (\w\w)/gm)]
    .filter(([, , hex = '']) => Number.parseInt(hex, 16) === port)
    .map(([, address = '', , state]) => ({
      isListening: state === '0A',
      isLoopback: /^(\w{6}|0{16}FFFF0000\w{6})7F$|^0{25}1000000$/.test(address),
    }));
}

const netstat = () => spawnSync('/usr/sbin/netstat', ['-an', '-p', 'tcp'], { encoding: 'utf8' }).stdout;

/** On macOS: the ports on which something listens. */
export function listeningPortsByNetstat(): number[] {
  return Array.from(netstat().matchAll(/^tcp\S* +\d+ +\d+ +\S+\.(\d+) +\S+ +LISTEN/gm), ([, port]) => Number(port));
}

function fromNetstat(port: number): Socket[] {
  return [...netstat().matchAll(new RegExp(`^tcp\\S* +\\d+ +\\d+ +(\\S+)\\.${port} +\\S+ +(\\w+)`, 'gm'))].map(
    ([, address = '', state]) => ({
      isListening: state === 'LISTEN',
      isLoopback: /^127\.|^::1$/.test(address),
    }),
  );
}
