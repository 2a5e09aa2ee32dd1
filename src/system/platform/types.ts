import type { Environment } from '../process/environment.ts';

/** A living process. Zombies count as gone: in a container, nothing may ever reap them. */
export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** Comparable only with other start times from this table. */
  startedAt: number;
  hasTerminal: boolean;
}

export interface ProcessTable {
  /** True where looking at a process costs a file read, not a new process. */
  isCheap: boolean;
  /** `environment` gives a text that holds each variable as NAME=value. */
  all(): (ProcessInfo & { environment(): string })[];
  find(pid: number): ProcessInfo | undefined;
  commandLine(pid: number): string;
  folder(pid: number): string | undefined;
}

export interface Socket {
  port: number;
  isListening: boolean;
  isLoopback: boolean;
}

/** All that differs between Linux and macOS. */
export interface Platform {
  processes: ProcessTable;
  /** The TCP sockets. One that has closed stays listed for half a minute or more. */
  sockets(): Socket[];
  /** Only bubblewrap has mounts and a network of its own. */
  sandbox: 'bubblewrap' | 'seatbelt';
  serviceManager: 'systemd' | 'launchd';
  /** The program that opens an address in the browser. */
  opener: string;
  /** The command that prints the clipboard's image. */
  pasteImage(env: Environment): string[];
  /** The command that shows a notice on the desktop. The text is never part of a script. */
  notify(text: string): string[];
  /** What to do about a login that a terminal has, and agents do not. */
  hiddenLoginAdvice: string;
}
