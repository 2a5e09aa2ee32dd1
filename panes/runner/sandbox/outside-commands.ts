import { on } from 'node:events';
import type { Socket } from 'node:net';
import type { Leaving } from '../../../src/engines/policy/types.ts';
import { messageOf } from '../../../src/lib/refusal.ts';
import { shellWord } from '../../../src/lib/text/shell-word.ts';
import { isInside } from '../../../src/system/home/inside.ts';
import { resolveLinks } from '../../../src/system/home/paths.ts';
import type { Environment } from '../../../src/system/process/environment.ts';
import { findProgram } from '../../../src/system/sandbox/programs.ts';
import type { Sandbox } from '../../../src/system/sandbox/sandbox.ts';
import { OUTSIDE_COMMAND } from '../../../src/system/sandbox/scripts.ts';
import { outsideRequest } from '../cards.ts';
import { startChild } from '../child.ts';
import type { Request } from '../open-requests.ts';

const LONGEST_REQUEST_BYTES = 200_000;
const KEPT_OUTPUT_BYTES = 1_000_000;
const REFUSED = 126;

type Ask = (request: Request, gone: AbortSignal) => Promise<string | undefined>;

/** Runs a command outside the sandbox, each time after the person has allowed exactly that. */
export class OutsideCommands {
  /** The worktree's environment. */
  env: Environment = {};
  private readonly box: Sandbox;
  /** The job's worktrees, its own first. */
  private readonly roots: string[];
  private readonly ask: Ask;
  /** Allowed with the command that is under way, each for one use. */
  private allowed: string[] = [];
  private readonly diverted = new Map<string, string[][]>();

  constructor(box: Sandbox, roots: string[], ask: Ask) {
    this.box = box;
    this.roots = roots;
    this.ask = ask;
  }

  /** These parts of the next command go outside. One whose words are computed is asked about again, once they are known. */
  letOut(leaves: Leaving[]): void {
    for (const { words, isWhole } of leaves) {
      const [program = '', ...args] = words;
      if (isWhole) this.allowed.push(JSON.stringify(program === OUTSIDE_COMMAND ? args : words));
      if (program === OUTSIDE_COMMAND || !/^[\w-]+$/.test(program)) continue;
      this.diverted.set(program, [...(this.diverted.get(program) ?? []), args]);
      this.box.divert(program, this.diverted.get(program) ?? []);
    }
  }

  forget(): void {
    for (const program of this.diverted.keys()) this.box.divert(program, []);
    this.diverted.clear();
    this.allowed = [];
  }

  async serve(socket: Socket): Promise<void> {
    const gone = new AbortController();
    socket.on('end', () => gone.abort()).on('close', () => gone.abort());
    const [code, output] = await this.answer(socket, gone.signal).catch(
      (error) => [REFUSED, `${messageOf(error)}\n`] as const,
    );
    socket.write(`${code}\n`);
    socket.end(output);
  }

  private async answer(socket: Socket, gone: AbortSignal): Promise<readonly [number, string | Buffer]> {
    const [folder = '', ...argv] = await readRequest(socket, gone);
    const cwd = resolveLinks(folder);
    const root = this.roots.find((one) => isInside(cwd, one));
    if (!root) throw new Error(`${OUTSIDE_COMMAND} works only from the job's folder.`);
    const at = this.allowed.indexOf(JSON.stringify(argv));
    if (at !== -1) this.allowed.splice(at, 1);
    const line = argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellWord(word))).join(' ');
    const refusal =
      at === -1 &&
      (await this.ask(outsideRequest(cwd === this.roots[0] ? line : `cd ${shellWord(cwd)} && ${line}`), gone));
    if (refusal) throw new Error(`muxcrew did not run this outside the sandbox: ${refusal}.`);

    await this.box.syncGit(true);
    const isPush = argv[0] === 'git' && argv.includes('push');
    if (isPush)
      await this.box.shareRefs(
        argv.slice(argv.indexOf('push') + 1).map((word) => word.replace(/^\+|:.*/g, '')),
        root,
      );
    const result = await this.run(argv, cwd, gone);
    await Promise.all([this.box.syncGit(), this.box.offerServices()]);
    return result;
  }

  private async run([name = '', ...args]: string[], cwd: string, gone: AbortSignal) {
    // What the person has read as "git" is their git, and not a file of that name in the worktree.
    const program = name.includes('/') ? name : (findProgram(name, this.box.outsideEnv) ?? name);
    const { child, ended } = startChild(program, args, cwd, { ...this.env, PWD: cwd, GIT_TERMINAL_PROMPT: '0' });
    child.stdin.end();
    let output = Buffer.alloc(0);
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (chunk) => (output = Buffer.concat([output, chunk]).subarray(-KEPT_OUTPUT_BYTES)));
    gone.addEventListener('abort', () => child.kill());
    const ending = await ended;
    if ('error' in ending) throw ending.error;
    return [ending.code ?? 1, output] as const;
  }
}

/** The number of arguments, the folder and the arguments, each ended by a NUL. */
async function readRequest(socket: Socket, signal: AbortSignal): Promise<string[]> {
  let bytes = Buffer.alloc(0);
  for await (const [chunk] of on(socket, 'data', { signal })) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > LONGEST_REQUEST_BYTES) break;
    const [count, ...fields] = bytes.toString().split('\0').slice(0, -1);
    if (fields.length === Number(count) + 1) return fields;
  }
  throw new Error('The command is too long to review. Put it in a script.');
}
