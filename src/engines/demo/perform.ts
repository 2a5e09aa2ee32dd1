import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { newId } from '../../lib/ids.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { AgentEvent, Question, Reply, ToolCall, Verdict } from '../contract.ts';
import { diffOfWrite } from '../describe.ts';
import { toolCalledEvent } from '../events.ts';
import type { Step } from './script.ts';

/** What a step can use. `signal` fires when the turn is interrupted. */
export interface StepContext {
  signal: AbortSignal;
  emit(event: AgentEvent): void;
  permit(call: ToolCall): Promise<Verdict>;
  inquire(question: Question): Promise<Reply>;
}

export async function perform(step: Step, context: StepContext): Promise<void> {
  const { signal } = context;
  const say = (text: string) => context.emit({ type: 'message', role: 'assistant', text });
  if ('say' in step) say(step.say);
  if ('pauseMs' in step) await sleep(step.pauseMs, undefined, { signal });
  if ('waitFor' in step) while (!existsSync(step.waitFor)) await sleep(20, undefined, { signal });
  if ('print' in step) process.stdout.write(readFileSync(step.print));
  if ('exit' in step) process.exit(step.exit);
  if ('ask' in step) {
    const reply = await context.inquire(step.ask);
    say('answers' in reply ? `You chose ${reply.answers.join(' and ')}.` : reply.declined);
  }
  if ('tool' in step) {
    const details = JSON.stringify(step.input);
    const call: ToolCall = {
      name: step.tool,
      summary: details,
      action: { kind: 'other', tool: `mcp__muxcrew__${step.tool}`, details },
    };
    await useTool(call, context, () => callTool(step.tool, step.input, signal));
  }
  if ('read' in step) {
    const call: ToolCall = { name: 'Read', summary: step.read, action: { kind: 'read', paths: [step.read] } };
    await useTool(call, context, async () => readFileSync(step.read, 'utf8'));
  }
  if ('write' in step) {
    const diff = diffOfWrite(step.write, process.cwd(), step.content);
    const call: ToolCall = { name: 'Edit', summary: step.write, action: { kind: 'edit', paths: [step.write], diff } };
    await useTool(call, context, async () => {
      mkdirSync(dirname(step.write), { recursive: true });
      writeFileSync(step.write, step.content);
      return '';
    });
  }
  if ('run' in step) {
    const call: ToolCall = { name: 'Run', summary: step.run, action: { kind: 'command', command: step.run } };
    await useTool(call, context, (edited) => runShell(edited ?? step.run, signal));
  }
}

async function useTool(
  call: ToolCall,
  context: StepContext,
  act: (edited: string | undefined) => Promise<string>,
): Promise<void> {
  const id = newId();
  context.emit(toolCalledEvent(id, call, call.summary));
  const verdict = await context.permit(call);
  if (!verdict.allowed) return context.emit({ type: 'tool.finished', id, status: 'denied', output: verdict.message });
  await act(verdict.command).then(
    (output) => context.emit({ type: 'tool.finished', id, status: 'ok', output }),
    (error) => context.emit({ type: 'tool.finished', id, status: 'error', output: messageOf(error) }),
  );
  context.signal.throwIfAborted();
}

async function runShell(command: string, signal: AbortSignal): Promise<string> {
  const shell = spawn(process.env.MUXCREW_DEMO_SHELL ?? '/bin/sh', ['-c', command], {
    signal,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [[exitCode], stdout, stderr] = await Promise.all([
    once(shell, 'close'),
    shell.stdout.toArray(),
    shell.stderr.toArray(),
  ]);
  const output = Buffer.concat([...stdout, ...stderr]).toString();
  if (exitCode !== 0) throw new Error(`Exit code ${exitCode}\n${output}`);
  return output;
}

/** As much of MCP as one call takes. */
async function callTool(name: string, input: object, signal: AbortSignal): Promise<string> {
  const { command, args } = JSON.parse(process.env.MUXCREW_DEMO_TOOLS ?? 'null') ?? {};
  if (!command) throw new Error('This run has no tools.');
  const server = spawn(command, args, { signal, stdio: ['pipe', 'pipe', 'ignore'] }).on('error', () => {});
  server.stdin.write(
    `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } })}\n`,
  );
  const [line] = await once(createInterface(server.stdout), 'line', { signal });
  server.stdin.end();
  const { content, isError } = JSON.parse(line).result;
  return isError ? Promise.reject(new Error(content[0].text)) : content[0].text;
}
