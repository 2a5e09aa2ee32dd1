import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { orUndefined } from '../../lib/or-undefined.ts';
import type { Platform, ProcessTable, Socket } from './types.ts';

const environmentOf = (pid: number) => orUndefined(() => readFileSync(`/proc/${pid}/environ`, 'latin1')) ?? '';

// Any process can exit between two reads, and other users' processes cannot be read.
const procfs: ProcessTable = {
  isCheap: true,
  all: () =>
    readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .flatMap((name) => procfs.find(Number(name)) ?? [])
      .map((one) => ({ ...one, environment: () => environmentOf(one.pid) })),
  find(pid) {
    const stat = orUndefined(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
    if (!stat) return undefined;
    // The fields of proc(5) that follow the program's name, which may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, parent, group, , terminal] = fields;
    // A killed process shows as a zombie while its other threads are still ending, and holds its sockets until then.
    if (state === 'Z' && Number(fields[17]) <= 1) return undefined;
    return {
      pid,
      parent: Number(parent),
      group: Number(group),
      startedAt: Number(fields[19]),
      hasTerminal: terminal !== '0',
    };
  },
  commandLine: (pid) => orUndefined(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8')) ?? '',
  folder: (pid) => orUndefined(() => readlinkSync(`/proc/${pid}/cwd`)),
};

function sockets(): Socket[] {
  const tables = ['/proc/net/tcp', '/proc/net/tcp6'].filter(existsSync).map((file) => readFileSync(file, 'latin1'));
  return Array.from(
    tables.join('').matchAll(/^ *\d+: (\w+):(\w{4}) \S+ (\w\w)/gm),
    ([, address = '', hex = '', state]) => ({
      port: Number.parseInt(hex, 16),
      isListening: state === '0A',
      isLoopback: /^(\w{6}|0{16}FFFF0000\w{6})7F$|^0{25}1000000$/.test(address),
    }),
  );
}

export const linux: Platform = {
  processes: procfs,
  sockets,
  sandbox: 'bubblewrap',
  serviceManager: 'systemd',
  opener: 'xdg-open',
  pasteImage: ({ WAYLAND_DISPLAY }) =>
    WAYLAND_DISPLAY
      ? ['wl-paste', '--type', 'image/png']
      : ['xclip', '-selection', 'clipboard', '-t', 'image/png', '-o'],
  notify: (text) => ['notify-send', '--', 'muxcrew', text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')],
  hiddenLoginAdvice:
    'When no agent is at work, run this in the terminal that has the login: muxcrew down --all && muxcrew up',
};
