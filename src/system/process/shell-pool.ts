// On Linux, Node starts a program by copying its own process, and can do nothing else meanwhile. For the daemon that
// takes several times as long as a short git command does. A shell that is already running is cheap to copy.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { newId } from '../../lib/ids.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import type { Environment } from './environment.ts';

const IDLE_MS = 30_000;
const MOST_IDLE = 8;

export interface Ended {
  /** Undefined if it printed too much. */
  exitCode: number | undefined;
  stdout: Buffer;
  stderr: Buffer;
}

const idle: Shell[] = [];

/**
 * Runs a program with no input, in the root folder. It gets the variables that a shell can set.
 * A signal's exit code is 128 and its number, and that of a missing program is 127. The next program writes to the same
 * standard output, so this one must leave nothing behind that holds it.
 */
export async function runInIdleShell(argv: string[], env: Environment, mostBytes: number): Promise<Ended> {
  // With `command`, a variable that the shell keeps to itself, such as bash's UID, is passed over.
  const exports = Object.entries(env)
    .filter(([name, value]) => value !== undefined && /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value]) => `command export ${shellWord(`${name}=${value}`)};`);
  // Without the `exit`, it would stay a zombie until its errors had been read, and a child that waits for it would hang.
  const start = `${exports.join(' ')} ${argv.map(shellWord).join(' ')} </dev/null 2>&1 >&3 3>&-; exit $?`;
  // A shell would drop it, and so run another command than was meant.
  if (start.includes('\0')) throw new TypeError(`An argument or a variable of ${argv[0]} holds a NUL.`);
  return (idle.pop() ?? new Shell()).run(start, mostBytes);
}

class Shell {
  private readonly child = spawn('/bin/sh', { cwd: '/', env: {}, stdio: ['pipe', 'pipe', 'ignore'] });
  // These are missing if no file descriptor was left. The child's error then says so.
  private readonly input = this.child.stdin as Socket | undefined;
  private readonly output = this.child.stdout as Socket | undefined;
  private onData?: (chunk: Buffer) => void;
  private onEnd?: (error: Error) => void;
  private timer?: NodeJS.Timeout;

  constructor() {
    const end = (error: Error) => {
      this.close();
      this.onEnd?.(error);
    };
    this.child.on('error', end).unref();
    this.input?.on('error', () => {}).unref();
    this.output?.on('data', (chunk) => this.onData?.(chunk)).on('error', () => {});
    this.output?.on('close', () => end(new Error('The shell that ran a command was ended before it could answer.')));
  }

  /** The shell prints the program's output, a mark, the exit code, a space, the program's errors, and the mark again. */
  run(start: string, mostBytes: number): Promise<Ended> {
    clearTimeout(this.timer);
    this.output?.ref();
    const mark = Buffer.from(`<${newId()}${newId()}>`);
    const endMark = Buffer.from(`</${mark}`);
    const chunks: Buffer[] = [];
    let [bytes, tail] = [0, Buffer.alloc(0)];
    return new Promise((resolve, reject) => {
      this.onEnd = (error) =>
        bytes > mostBytes
          ? resolve({ exitCode: undefined, stdout: Buffer.concat(chunks), stderr: Buffer.alloc(0) })
          : reject(error);
      this.onData = (chunk) => {
        bytes += chunk.length;
        if (bytes > mostBytes) return void this.output?.destroy();
        chunks.push(chunk);
        tail = Buffer.concat([tail, chunk.subarray(-endMark.length)]).subarray(-endMark.length);
        if (!tail.equals(endMark)) return;
        const all = Buffer.concat(chunks).subarray(0, -endMark.length);
        const at = all.lastIndexOf(mark);
        const space = all.indexOf(' ', at);
        const exitCode = Number(all.toString('latin1', at + mark.length, space));
        this.rest();
        resolve({ exitCode, stdout: all.subarray(0, at), stderr: all.subarray(space + 1) });
      };
      this.input?.write(`{ said=$(${start}); } 3>&1; printf %s "${mark}$? $said${endMark}"\n`);
    });
  }

  private rest(): void {
    [this.onData, this.onEnd] = [undefined, undefined];
    if (idle.length >= MOST_IDLE) this.close();
    else {
      idle.push(this);
      this.output?.unref();
      this.timer = setTimeout(() => this.close(), IDLE_MS).unref();
    }
  }

  private close(): void {
    clearTimeout(this.timer);
    if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
    this.input?.destroy();
  }
}
