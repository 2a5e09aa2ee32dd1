import { spawnSync } from 'node:child_process';
import type { Platform } from './types.ts';

/** Gives a program's output. */
type Run = (program: string, args: string[]) => string;

const COLUMNS = 'pid=,ppid=,pgid=,state=,tty=,lstart=,command=';
const PROCESS = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(\S+) +(\w{3} \w{3} +\d+ [\d:]{8} \d{4}) *(.*)/gm;
const SOCKET = /^tcp\S* +\d+ +\d+ +(\S+)\.(\d+) +\S+ +(\w+)/gm;
const NOTICE = ['on run argv', 'display notification (item 1 of argv) with title "muxcrew"', 'end run'];

// A table with every environment is many megabytes.
const runProgram: Run = (program, args) =>
  spawnSync(program, args, { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: Infinity }).stdout;

export function macos(run = runProgram): Platform {
  const list = (...selection: string[]) =>
    [...run('/bin/ps', [...selection, '-o', COLUMNS]).matchAll(PROCESS)]
      .filter(([, , , , state]) => !state?.startsWith('Z'))
      .map(([, pid, parent, group, , terminal, start, rest = '']) => ({
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        startedAt: Date.parse(`${start} UTC`),
        hasTerminal: terminal !== '??',
        environment: () => rest,
      }));
  return {
    processes: {
      isCheap: false,
      // With -E, a process's variables follow its command.
      all: () => list('-axEww'),
      find: (pid) => list('-p', String(pid))[0],
      commandLine: (pid) => run('/bin/ps', ['-ww', '-o', 'command=', '-p', String(pid)]),
      folder: () => undefined,
    },
    sockets: () =>
      Array.from(run('/usr/sbin/netstat', ['-an', '-p', 'tcp']).matchAll(SOCKET), ([, address = '', port, state]) => ({
        port: Number(port),
        isListening: state === 'LISTEN',
        isLoopback: /^127\.|^::1$/.test(address),
      })),
    sandbox: 'seatbelt',
    serviceManager: 'launchd',
    opener: 'open',
    pasteImage: () => ['pngpaste', '-'],
    notify: (text) => ['osascript', ...NOTICE.flatMap((line) => ['-e', line]), '--', text],
    hiddenLoginAdvice:
      'A login in the Keychain can be out of reach for what was started over SSH or by launchd. When no agent is at work, run this in Terminal on the Mac itself: muxcrew down --all && muxcrew up\nOver SSH, first run: security unlock-keychain',
  };
}
