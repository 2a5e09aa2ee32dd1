import { rmSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { roleOf } from '../../src/core/decisions/card.ts';
import type { Exit, ShellTask } from '../../src/core/runs/protocol.ts';
import { duration } from '../../src/lib/text/quantities.ts';
import { HOW_TO_LEAVE, HOW_TO_WIDEN } from '../../src/system/sandbox/advice.ts';
import { appender } from './append.ts';
import { outsideRequest } from './cards.ts';
import { describeEnding, startChild } from './child.ts';
import type { Step, StepContext } from './step.ts';

/** This much of a command's output goes into the journal as it comes, and this much of its end in any case. */
const JOURNALED_CHARACTERS = 1_000_000;
const TAIL_CHARACTERS = 16_000;
/** Within the time that the daemon gives a runner to stop. */
const FINALLY_MS = 6000;
const TICK_MS = 250;
const LONGEST_HELD_LINE = 8000;

/** Runs a project's set-up or check command. */
export async function startShell(task: ShellTask, context: StepContext): Promise<Step> {
  const { name, command, timeoutMs, stamp, keepsOutput } = task;
  const sandbox = task.leavesSandbox ? undefined : context.sandbox;
  await sandbox?.box.ready;
  const startedAt = Date.now();
  if (stamp) rmSync(stamp.file, { force: true });
  context.record({ type: 'shell.started', name, command });
  const [program = '', ...args] = sandbox?.box.command(['/bin/sh', '-c', command]) ?? ['/bin/sh', '-c', command];
  const env = sandbox?.box.carrying(context.env) ?? context.sandbox?.box.outsideEnv ?? context.env;
  const { child, ended } = startChild(program, args, context.spec.cwd, env);
  sandbox?.startCommand(name, command);
  const output = collectOutput(context);
  child.stdin.end();
  for (const stream of [child.stdout, child.stderr]) stream.on('data', output.reader());

  let halt: (exit: Exit) => void = () => {};
  const done = new Promise<Exit>((resolve) => {
    halt = (exit) => {
      clearInterval(timer);
      output.close();
      resolve(exit);
    };
    function conclude(how: string, cause?: 'exit' | 'timeout'): void {
      clearInterval(timer);
      const summary = `The ${name} ${how}`;
      const refusals = cause && sandbox?.adviceOn(output.tail())?.replace(HOW_TO_LEAVE, HOW_TO_WIDEN);
      if (refusals) output.reader()(Buffer.from(`\n${refusals}\n`));
      const tail = output.close();
      sandbox?.endCommand(name);
      context.record({ type: 'shell.ended', name, passed: !cause, summary });
      if (stamp && !cause) appender(stamp.file)(stamp.content);
      resolve(
        cause
          ? { outcome: 'failed', cause: stamp ? 'setup' : cause, message: summary, output: tail }
          : { outcome: 'succeeded', text: keepsOutput ? tail : '' },
      );
    }
    // Counted in ticks, because none passes while the runner, and so the command, waits for room on the disk.
    let leftMs = timeoutMs;
    const timer = setInterval(() => {
      if (!context.requests.isWaiting) leftMs -= TICK_MS;
      if (leftMs <= 0) conclude(`ran past its limit of ${duration(timeoutMs)} and timed out`, 'timeout');
    }, TICK_MS);
    void ended.then((ending) => {
      if (output.isClosed()) return;
      if ('code' in ending && ending.code === 0) conclude(`passed in ${duration(Date.now() - startedAt)}`);
      else conclude(describeEnding(ending), 'exit');
    });
  });
  return { done, halt, pid: child.pid, apply: ({ type }) => type === 'interrupt' };
}

/** Gives the run's end if the task needs to run outside the sandbox, and may not. */
export async function askToLeave(
  { name, command, leavesSandbox }: ShellTask,
  { sandbox, requests }: StepContext,
): Promise<Exit | undefined> {
  if (!leavesSandbox || !sandbox) return undefined;
  const request = outsideRequest(command);
  const answer = await requests.hold(name, request);
  const isAllowed = typeof answer !== 'string' && roleOf(request.card, answer) === 'approve';
  return isAllowed
    ? undefined
    : { outcome: 'failed', cause: 'launch', message: `The ${name} was not allowed to run outside the sandbox.` };
}

export async function runFinally(
  { name, finally: command, leavesSandbox }: ShellTask,
  context: StepContext,
): Promise<void> {
  if (!command) return;
  const step = await startShell(
    { kind: 'shell', name: `end of the ${name}`, command, timeoutMs: FINALLY_MS, leavesSandbox },
    context,
  );
  await step.done;
}

function collectOutput({ record, files }: StepContext) {
  const keep = appender(files.output);
  let total = 0;
  let tail = '';
  let unfinishedLine = '';
  let isClosed = false;

  function add(text: string): void {
    tail = (tail + text).slice(-TAIL_CHARACTERS);
    total += text.length;
    if (total > JOURNALED_CHARACTERS) return;
    const all = unfinishedLine + text;
    const end = all.length > LONGEST_HELD_LINE ? all.lastIndexOf('\n') + 1 || all.length : all.lastIndexOf('\n') + 1;
    unfinishedLine = all.slice(end);
    if (end > 0) record({ type: 'shell.output', text: all.slice(0, end) });
  }

  return {
    isClosed: () => isClosed,
    tail: () => tail,
    reader() {
      const decoder = new StringDecoder();
      return (chunk: Buffer) => {
        if (isClosed) return;
        keep(chunk);
        add(decoder.write(chunk));
      };
    },
    close(): string {
      if (isClosed) return tail;
      isClosed = true;
      const rest =
        total > JOURNALED_CHARACTERS ? `[… cut; the whole output is in ${files.output} …]\n${tail}` : unfinishedLine;
      if (rest) record({ type: 'shell.output', text: rest });
      return tail;
    },
  };
}
