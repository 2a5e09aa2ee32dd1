import { type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { isAbsolute } from 'node:path';
import type { Readable } from 'node:stream';
import { newId } from '../../lib/ids.ts';
import { errorCode, Refusal } from '../../lib/refusal.ts';
import { clipMiddle } from '../../lib/text/clip.ts';
import { duration } from '../../lib/text/quantities.ts';
import type { Environment } from '../process/environment.ts';
import { endFamily, FAMILY_VARIABLE } from '../process/family.ts';
import { installCommand } from '../process/install-command.ts';
import { type Ended, runInIdleShell } from '../process/shell-pool.ts';
import type { Entrance } from '../process/tool-configs.ts';
import { withOutsideConfig } from '../sandbox/git/untrusted.ts';
import { withFlushingGit } from './durable.ts';

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const MOST_OUTPUT_BYTES = 100_000_000;

/**
 * These make up most of a job's two hundred calls, and run in an idle shell. None hands its standard output on to a hook
 * or a driver, as `merge`, `diff` and `push` do.
 */
const FREQUENT = new Set(
  `add cat-file config diff-index diff-tree for-each-ref grep log ls-files ls-tree merge-base read-tree reset rev-list
  rev-parse status symbolic-ref update-ref var worktree write-tree`.split(/\s+/),
);

/** A folder to run git in, and the environment that its hooks, filters and signer get. */
export interface Checkout {
  path: string;
  env: Environment;
  /** With this, git runs in the sandbox, on its view. */
  sandbox?: Entrance & { temporary: string };
}

export interface GitOptions {
  input?: string;
  timeoutMs?: number;
  /** Cuts it off from the daemon's terminal, if there is one, on which ssh would ask for a password. */
  isDetached?: boolean;
  /** `latin1` keeps a file's bytes as they are. */
  encoding?: 'utf8' | 'latin1';
  /** Leaves the person's settings as they are, for a command that only reads them. */
  readsSettings?: boolean;
  /** Keeps the output's last newline. */
  isWhole?: boolean;
}

export interface GitResult {
  exitCode: number | undefined;
  stdout: string;
  /** Everything that git and its hooks printed, cut to a size fit for a message. */
  output: string;
}

/** git's output without its last newline. Any failure is a refusal that quotes git. */
export async function git(checkout: Checkout, args: string[], options?: GitOptions): Promise<string> {
  const result = await tryGit(checkout, args, options);
  if (result.exitCode === 0) return result.stdout;
  throw new Refusal(
    'conflict',
    `git ${args.find((arg) => /^[a-z-]+$/.test(arg) && arg[0] !== '-')} failed in ${checkout.path}:\n${result.output}`,
  );
}

/** For commands whose exit code is an answer. */
export async function tryGit(checkout: Checkout, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const { input, timeoutMs = DEFAULT_TIMEOUT_MS, encoding = 'utf8' } = options;
  const marker = `${checkout.env[FAMILY_VARIABLE] ?? 'git'}-${newId()}`;
  // Without optional locks, our reads never make an agent's own git command fail.
  const { sandbox, path } = checkout;
  const own = {
    ...withFlushingGit(checkout.env),
    GIT_TERMINAL_PROMPT: '0',
    GIT_OPTIONAL_LOCKS: '0',
    [FAMILY_VARIABLE]: marker,
  };
  const env = sandbox
    ? { ...sandbox.carrying(own), [FAMILY_VARIABLE]: marker }
    : options.readsSettings
      ? own
      : withOutsideConfig(own, path);
  const argv = ['git', '-C', path, ...args];
  let timedOut = false;
  // Ending git alone would leave a hung hook or signer holding the pipes.
  const timer = setTimeout(() => {
    timedOut = true;
    void endFamily({ marker });
  }, timeoutMs);
  const isPlain = !sandbox && input === undefined && !options.isDetached;
  const { exitCode, ...printed } = await (isPlain && fitsIdleShell(path, args)
    ? runInIdleShell(argv, env, MOST_OUTPUT_BYTES).then(requireFound)
    : start(sandbox?.command(argv) ?? argv, { env, cwd: sandbox && '/', detached: options.isDetached }, input)
  ).finally(() => clearTimeout(timer));
  const [stdout = '', stderr] = [printed.stdout, printed.stderr].map((bytes) => {
    const text = bytes.toString(encoding);
    return options.isWhole ? text : text.replace(/\r?\n$/, '');
  });
  const lateness = timedOut
    ? `It took more than ${duration(timeoutMs)} and was stopped; a hook or a signer may hang.`
    : '';
  const output = clipMiddle([stdout, stderr, lateness].filter(Boolean).join('\n'), 8000);
  return { exitCode, stdout, output };
}

function fitsIdleShell(path: string, args: string[]): boolean {
  const command = args.find((arg, at) => arg[0] !== '-' && args[at - 1] !== '-c');
  return process.platform === 'linux' && isAbsolute(path) && FREQUENT.has(command ?? '');
}

const notInstalled = () => new Refusal('unavailable', `git is not installed. Run: ${installCommand('git')}`);

function requireFound(ended: Ended): Ended {
  if (ended.exitCode === 127) throw notInstalled();
  return ended;
}

async function start([program = '', ...words]: string[], options: SpawnOptions, input?: string): Promise<Ended> {
  // execa would add two thirds to the cost of each call.
  const child = spawn(program, words, { ...options, stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'] });
  child.stdin?.on('error', () => {}).end(input);
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  const [exitCode] = await once(child, 'close').catch((error) => {
    throw errorCode(error) === 'ENOENT' ? notInstalled() : error;
  });
  return {
    exitCode: child.stdout?.errored ? undefined : (exitCode ?? undefined),
    stdout: Buffer.concat(stdout),
    stderr: Buffer.concat(stderr),
  };
}

function collect(stream: Readable | null): Buffer[] {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream
    ?.on('error', () => {})
    .on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MOST_OUTPUT_BYTES) stream.destroy(new Error('too much output'));
      else chunks.push(chunk);
    });
  return chunks;
}

export function splitNul(output: string): string[] {
  return output.split('\0').filter(Boolean);
}
