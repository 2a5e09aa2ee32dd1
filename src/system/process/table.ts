import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { orUndefined } from '../../lib/or-undefined.ts';

/** A living process. Zombies count as gone: in a container, nothing may ever reap them. */
export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** Comparable only with other start times from this table. */
  startedAt: number;
  hasTerminal: boolean;
}

interface ProcessTable {
  all(): ProcessInfo[];
  find(pid: number): ProcessInfo | undefined;
  commandLine(pid: number): string;
  environment(pid: number): string;
  folder(pid: number): string | undefined;
}

// Any process can exit between two reads, and other users' processes cannot be read.
const procfs: ProcessTable = {
  all: () =>
    readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .flatMap((name) => procfs.find(Number(name)) ?? []),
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
  environment: (pid) => orUndefined(() => readFileSync(`/proc/${pid}/environ`, 'latin1')) ?? '',
  folder: (pid) => orUndefined(() => readlinkSync(`/proc/${pid}/cwd`)),
};

const bsd: ProcessTable = {
  all: () => listWithPs(['-ax']),
  find: (pid) => listWithPs(['-p', String(pid)])[0],
  commandLine: (pid) => ps(['-ww', '-o', 'command=', '-p', String(pid)]),
  environment: (pid) => ps(['-Eww', '-o', 'command=', '-p', String(pid)]),
  folder: () => undefined,
};

/** True where looking at a process costs a file read, not a new process. */
export const tableIsCheap = process.platform === 'linux';
export const processTable = tableIsCheap ? procfs : bsd;

function listWithPs(selection: string[]): ProcessInfo[] {
  return ps([...selection, '-o', 'pid=,ppid=,pgid=,state=,tty=,lstart='])
    .split('\n')
    .flatMap((line) => {
      const [pid, parent, group, state, terminal, ...start] = line.trim().split(/\s+/);
      if (!state || state.startsWith('Z')) return [];
      const startedAt = Date.parse(`${start.join(' ')} UTC`);
      return {
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        startedAt,
        hasTerminal: terminal !== '??',
      };
    });
}

function ps(args: string[]): string {
  return spawnSync('/bin/ps', args, { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' } }).stdout;
}
