import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentEvent, ToolCall } from '../../../src/engines/contract.ts';
import { warningEvent } from '../../../src/engines/events.ts';
import type { ToolHook } from '../../../src/engines/setup-types.ts';
import { shorten } from '../../../src/lib/text/clip.ts';
import { parseObject } from '../../../src/lib/text/lines.ts';
import { startChild } from '../child.ts';
import type { StepContext } from '../step.ts';
import type { RunSandbox } from './run-sandbox.ts';

const TIMEOUT_MS = 60_000;
/** In every CLI, a hook refuses a call with this exit code. */
const REFUSES = 2;

/** Runs a project's hooks around tool calls, in the sandbox. A hook can refuse a call, and cannot allow one. */
export class ToolHooks {
  private readonly hooks: ToolHook[];
  private readonly sandbox: RunSandbox;
  private readonly context: StepContext;
  /** The calls that were allowed and have not ended, by their summary. */
  private readonly allowed = new Map<string, ToolCall>();
  private readonly summaries = new Map<string, string>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(hooks: ToolHook[], sandbox: RunSandbox, context: StepContext) {
    this.hooks = hooks;
    this.sandbox = sandbox;
    this.context = context;
  }

  /** Gives the reason if a hook refuses the call. Those of earlier calls have ended by then. */
  async before(call: ToolCall): Promise<string | undefined> {
    await this.queue;
    const refusal = await this.runAll('before', call);
    if (!refusal) this.allowed.set(call.summary, call);
    return refusal && `A hook of the project refused this: ${refusal}`;
  }

  follow(event: AgentEvent): void {
    if (event.type === 'tool.called') this.summaries.set(event.id, event.summary);
    if (event.type !== 'tool.finished') return;
    const call = this.allowed.get(this.summaries.get(event.id) ?? '');
    this.summaries.delete(event.id);
    if (!call || !this.allowed.delete(call.summary) || event.status !== 'ok') return;
    this.queue = this.queue.then(() => this.runAll('after', call));
  }

  finish(): Promise<unknown> {
    return this.queue;
  }

  private async runAll(when: ToolHook['when'], { action }: ToolCall): Promise<string | undefined> {
    const { cwd } = this.context.spec;
    const inputs =
      action.kind === 'command'
        ? [{ command: action.command }]
        : 'paths' in action
          ? action.paths.map((path) => ({ file_path: resolve(cwd, path) }))
          : [];
    for (const hook of this.hooks.filter((one) => one.when === when && one.tools[action.kind]))
      for (const input of inputs) {
        const refusal = await this.run(hook, {
          hook_event_name: hook.event,
          cwd,
          tool_name: hook.tools[action.kind],
          tool_input: input,
        });
        if (refusal) return refusal;
      }
    return undefined;
  }

  private async run({ command, when, folderVariables = [] }: ToolHook, input: object): Promise<string | undefined> {
    const { box } = this.sandbox;
    const { spec, env, record } = this.context;
    await box.ready;
    const [program, ...args] = box.command(['bash', '-c', command]);
    const { child, ended } = startChild(
      program,
      args,
      spec.cwd,
      box.carrying({ ...env, ...Object.fromEntries(folderVariables.map((name) => [name, spec.cwd])) }),
    );
    child.stdin.end(JSON.stringify(input));
    const [output, errors] = [child.stdout, child.stderr].map((stream) => text(stream).catch(() => ''));
    const timer = setTimeout(() => child.kill('SIGKILL'), TIMEOUT_MS);
    const ending = await ended.finally(() => clearTimeout(timer));
    const [said = '', complaint = ''] = await Promise.all(
      [output, errors].map((one) => Promise.race([one, sleep(100, '')])),
    );
    const code = 'code' in ending ? ending.code : null;
    const { decision, reason, hookSpecificOutput: more } = parseObject(said) ?? {};
    const { permissionDecision, permissionDecisionReason } = (more ?? {}) as Record<string, unknown>;
    const isRefused = code === REFUSES || ['deny', 'block'].includes(String(decision ?? permissionDecision));
    if (when === 'before' && isRefused)
      return shorten(String(reason ?? permissionDecisionReason ?? complaint).trim(), 2000) || 'it gave no reason';
    if (code !== 0) record(warningEvent(`The hook ${shorten(command, 100)} failed: ${shorten(complaint.trim(), 500)}`));
    return undefined;
  }
}
