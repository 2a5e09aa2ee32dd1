import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isTransient, post } from '../../src/core/api/transport.ts';
import {
  type CommandBody,
  type Exit,
  ownFolderOf,
  PROTOCOL_VERSION,
  type RunSpec,
  type ShellTask,
  type Ticket,
} from '../../src/core/runs/protocol.ts';
import { warningEvent } from '../../src/engines/events.ts';
import { readIfFile } from '../../src/lib/read-if-file.ts';
import { messageOf } from '../../src/lib/refusal.ts';
import { withFlushingGit } from '../../src/system/git/durable.ts';
import { withCopiesHidden } from '../../src/system/git/hide-copies.ts';
import { noteWhatItMakes } from '../../src/system/git/own-changes.ts';
import { platform } from '../../src/system/platform/platform.ts';
import type { Environment } from '../../src/system/process/environment.ts';
import { endFamily, FAMILY_VARIABLE, findFamily } from '../../src/system/process/family.ts';
import { identify, type ProcessId } from '../../src/system/process/identity.ts';
import { withOwnInstalls } from '../../src/system/process/own-installs.ts';
import { environmentIn } from '../../src/system/process/worktree-environment.ts';
import { asReadOnly } from '../../src/system/sandbox/spec.ts';
import { AgentStep } from './agent-step.ts';
import { type AnyCheckpointer, createCheckpointer } from './checkpoints/create-checkpointer.ts';
import { worktreeAt } from './git.ts';
import { Inbox } from './inbox.ts';
import { openJournal, type Recorder } from './journal.ts';
import { OpenRequests } from './open-requests.ts';
import { Pane } from './pane.ts';
import { loadGuardedEngine } from './plugins.ts';
import { RunSandbox } from './sandbox/run-sandbox.ts';
import { askToLeave, runFinally, startShell } from './shell-step.ts';
import type { Step, StepContext } from './step.ts';
import { startTakeover } from './takeover-step.ts';

const LAST_DRAW_MS = 500;

/** Takes one run from its spec to its exit record. After it has the job's environment, it needs no daemon. */
export class Runner {
  readonly pane: Pane;
  private readonly ticket: Ticket;
  private readonly files: StepContext['files'];
  private readonly record: Recorder;
  private readonly inbox: Inbox;
  private readonly halting = new AbortController();
  private readonly known: ProcessId[] = [];
  /** Messages from the pane that came when the agent could take no more. */
  private readonly tooLate: string[] = [];
  private readonly requests: OpenRequests;
  private spec: RunSpec | undefined;
  private sandbox: RunSandbox | undefined;
  private step: Step | undefined;
  /** Of a workflow's command. An agent's step has its own. */
  private checkpointer: AnyCheckpointer | undefined;
  private finally: (() => Promise<void>) | undefined;
  private onWake = () => {};

  constructor(ticket: Ticket, files: StepContext['files']) {
    this.ticket = ticket;
    this.files = files;
    this.pane = new Pane(ticket.jobId, (command) => this.applyFromPane(command));
    this.record = openJournal(files.journal, (event) => this.pane.show(event));
    this.requests = new OpenRequests(this.record);
    this.inbox = new Inbox(files.inbox, this.record);
  }

  async run(): Promise<void> {
    this.record({ type: 'runner.started', version: PROTOCOL_VERSION, pid: process.pid });
    const exit = await this.runSteps().catch(
      (error): Exit => this.halted ?? { outcome: 'failed', cause: 'launch', message: messageOf(error) },
    );
    this.requests.withdrawAll('the run is ending');
    await endFamily(this.family());
    // Only now, since a command that was stopped or has timed out writes until its processes are gone.
    await this.checkpointer?.finish();
    await this.finally?.();
    await this.sandbox?.close();
    const { unsentText } = this.pane;
    if (unsentText) this.record(warningEvent(`Typed in the pane and never sent: ${unsentText}`));
    this.record({ type: 'runner.ended', exit, unsaid: [...(this.step?.unread?.() ?? []), ...this.tooLate] });
    await Promise.race([this.pane.close(exit.outcome), sleep(LAST_DRAW_MS)]);
  }

  wake(): void {
    this.onWake();
    this.sandbox?.wake();
    this.readInbox();
  }

  private readInbox(): void {
    this.inbox.deliver((command) => {
      if (command.type !== 'stop') return this.apply(command);
      this.halt({ outcome: 'stopped' });
      return true;
    });
  }

  halt(exit: Exit): void {
    if (this.halted) return;
    this.halting.abort(exit);
    // Listed now, while children without the marker can still be found through their parents.
    this.known.push(...findFamily(this.family()));
    this.step?.halt(exit);
    this.requests.withdrawAll('the run is ending');
    this.onWake();
  }

  private get halted(): Exit | undefined {
    return this.halting.signal.reason;
  }

  private async runSteps(): Promise<Exit> {
    this.readInbox();
    const [inherited, spec] = await Promise.all([this.fetchEnvironment(), this.awaitSpec()]);
    const { task, isolation } = spec;
    const own = this.workplaceFor(spec, inherited);
    const { context, enter } = own;
    this.pane.introduce(spec, context.env);

    const others = (isLater: boolean) =>
      (spec.others ?? [])
        .filter((one) => one.isLater === isLater)
        .map(({ cwd, isolation, sandbox, setup }) =>
          this.workplaceFor({ ...spec, cwd, isolation, sandbox, setup, task: { kind: 'none' } }, inherited),
        );
    for (const one of [...others(false), own, ...others(true)]) {
      const { setup } = one.context.spec;
      if (!setup || (setup.stamp && readIfFile(setup.stamp.file)?.toString() === setup.stamp.content)) continue;
      await one.enter();
      const exit = await this.runShell(setup, one.context);
      if (exit.outcome !== 'succeeded' && !(setup.mayFail && exit.outcome === 'failed')) return exit;
    }
    if (task.kind === 'none') return { outcome: 'succeeded', text: '' };
    if (task.kind === 'shell') {
      await enter();
      const refusal = await askToLeave(task, context);
      if (refusal) return refusal;
      this.checkpointer = createCheckpointer(task.trail, context);
      const unsaved = await this.checkpointer?.beforeChange({ label: 'after its command' });
      if (unsaved) return { outcome: 'failed', cause: 'launch', message: unsaved };
      this.finally = () => runFinally(task, context);
      return this.runShell(task, context);
    }
    const loaded = await loadGuardedEngine(task, context);
    const isMasked = task.kind === 'agent' && task.isSandboxed && platform.sandbox === 'bubblewrap';
    await enter(isMasked ? loaded.engine.masks?.(task.launch) : {}, task.launch.isReadOnly);
    context.env = withFlushingGit(context.env);
    if (isolation) context.env = withOwnInstalls(context.env, join(isolation.gitFolder, 'muxcrew-installs'));
    for (const { cwd, isolation: one } of [spec, ...(spec.others ?? [])])
      if (one) context.env = await withCopiesHidden(context.env, worktreeAt(cwd, context.gitEnv, one.gitFolder));
    return this.take(() =>
      task.kind === 'agent' ? AgentStep.start(loaded, task, context) : startTakeover(loaded.engine, task, context),
    );
  }

  /** The context for steps in one worktree. `enter` gives it its sandbox, in the place of any other, and its environment. */
  private workplaceFor(spec: RunSpec, inherited: Environment) {
    const { ticket, files, record, pane, requests } = this;
    const own = { ...spec.variables, PWD: spec.cwd, [FAMILY_VARIABLE]: ticket.runId };
    const persons = { ...inherited, ...own };
    const context: StepContext = {
      spec,
      files,
      env: persons,
      gitEnv: withFlushingGit(persons),
      record,
      pane,
      requests,
    };
    const enter = async (masks: Record<string, string> = {}, isReadOnly = false) => {
      if (!this.sandbox || this.sandbox !== context.sandbox || Object.keys(masks).length > 0 || isReadOnly) {
        await this.sandbox?.close();
        this.sandbox = context.sandbox =
          spec.sandbox &&
          new RunSandbox({
            runId: ticket.runId,
            spec: { ...spec, sandbox: isReadOnly ? asReadOnly(spec.sandbox) : spec.sandbox },
            env: persons,
            record,
            requests,
            masks,
            onFailure: (error) => this.halt({ outcome: 'failed', cause: 'launch', message: messageOf(error) }),
          });
      }
      // An .envrc may name what the set-up has made, so this is done anew after that.
      context.env = await worktreeEnvironment(persons, own, context);
    };
    return { context, enter };
  }

  private runShell(task: ShellTask, context: StepContext): Promise<Exit> {
    const { cwd, isolation } = context.spec;
    const run = () => this.take(() => startShell(task, context)).finally(() => context.sandbox?.syncGit());
    if (!task.stamp || !isolation) return run();
    const worktree = worktreeAt(cwd, context.gitEnv, isolation.gitFolder);
    return noteWhatItMakes(worktree, run, ({ outcome }) => outcome === 'succeeded');
  }

  private async take(start: () => Step | Promise<Step>): Promise<Exit> {
    if (this.halted) return this.halted;
    this.step = undefined;
    this.step = await start();
    if (this.halted) this.step.halt(this.halted);
    const child = this.step.pid === undefined ? undefined : identify(this.step.pid);
    if (child) this.known.push(child);
    this.readInbox();
    return this.step.done;
  }

  private async awaitSpec(): Promise<RunSpec> {
    while (!existsSync(this.files.spec)) {
      await new Promise<void>((resolve) => {
        this.onWake = resolve;
        if (this.halted) resolve();
      });
      this.halting.signal.throwIfAborted();
    }
    this.spec = JSON.parse(readFileSync(this.files.spec, 'utf8')) as RunSpec;
    return this.spec;
  }

  private async fetchEnvironment(): Promise<Environment> {
    for (;;) {
      try {
        return (await post(this.ticket.api, 'runs.environment', {})) as Environment;
      } catch (error) {
        if (!isTransient(error)) throw error;
        await sleep(250, undefined, { signal: this.halting.signal });
      }
    }
  }

  private apply(command: CommandBody): boolean {
    return this.step?.apply(command) || this.requests.apply(command);
  }

  private applyFromPane(command: CommandBody): void {
    if (!this.apply(command) && command.type === 'say') this.tooLate.push(command.text);
  }

  private family() {
    const ownFolder = this.spec && ownFolderOf(this.spec);
    return { marker: this.ticket.runId, known: this.known, notOlderThan: identify(process.pid), ownFolder };
  }
}

/** The tools that add to it may run the worktree's code, so they start in the sandbox. */
async function worktreeEnvironment(persons: Environment, own: Environment, context: StepContext): Promise<Environment> {
  const { spec, sandbox, record } = context;
  const warn = (text: string) => record(warningEvent(text));
  const env = {
    ...(spec.isolation ? await environmentIn(persons, spec.isolation, warn, sandbox?.box) : persons),
    ...own,
  };
  if (!sandbox) return env;
  sandbox.outside.env = env;
  return sandbox.box.environmentFrom(env);
}
