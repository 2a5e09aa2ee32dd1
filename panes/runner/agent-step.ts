import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentTask, CommandBody, Exit } from '../../src/core/runs/protocol.ts';
import type {
  AgentEvent,
  Driver,
  Engine,
  EngineHost,
  Failure,
  Image,
  ToolCall,
  TurnResult,
} from '../../src/engines/contract.ts';
import type { Leaving, Objection } from '../../src/engines/policy/types.ts';
import { expandCommand } from '../../src/engines/project-setup.ts';
import { environmentOfCli } from '../../src/engines/sandbox-access.ts';
import { learnSecrets } from '../../src/lib/secrets/known.ts';
import { secretsOfEnvironment } from '../../src/lib/secrets/values.ts';
import { withoutFrames } from '../../src/lib/text/framed.ts';
import { readAgentOutput } from './agent-output.ts';
import { Checkpointer } from './checkpoints/checkpointer.ts';
import { type AnyCheckpointer, createCheckpointer } from './checkpoints/create-checkpointer.ts';
import { describeEnding, type Ending, startChild } from './child.ts';
import type { GuardedEngine } from './plugins.ts';
import { Requests } from './requests.ts';
import { EntryCheck } from './sandbox/entry-check.ts';
import { ToolHooks } from './sandbox/tool-hooks.ts';
import type { Step, StepContext } from './step.ts';
import { RunBudget } from './stop-at-cap.ts';
import { Watchdog } from './watchdog.ts';

/** How long a CLI gets to report what an interrupted turn cost, and then to save its conversation and exit. */
const TALLY_MS = 1500;
const EXIT_MS = 1500;

/** An agent's last message is taken as its plan, so a mere reply must not be the last. */
const PLAN_AGAIN = 'End your turn with the whole plan, as it stands after this message.';

const SPENT: Exit = { outcome: 'failed', cause: 'cap', message: 'It has reached a cap on spend.' };

/** Runs an agent CLI until it has nothing more to do. */
export class AgentStep implements Step {
  readonly done: Promise<Exit>;
  readonly pid: number | undefined;
  private readonly engine: Engine;
  private readonly context: StepContext;
  private readonly prompt: string;
  private readonly commands: Record<string, string> | undefined;
  private readonly entry: EntryCheck | undefined;
  private readonly isPlanning: boolean;
  private readonly process: ReturnType<typeof startChild>;
  private readonly requests: Requests;
  private readonly hooks: ToolHooks | undefined;
  private readonly watchdog: Watchdog;
  private readonly budget: RunBudget;
  private readonly checkpointer: AnyCheckpointer | undefined;
  private driver!: Driver;
  /** An agent that has just spoken may be about to finish. */
  private hasJustSpoken = false;
  private resolve: (exit: Exit) => void = () => {};
  /** The result of the last turn, while no new one has begun. */
  private idle: TurnResult | undefined;
  private onIdle: () => void = () => {};
  /** Set once the outcome is decided. From then on, a message waits for the job's next run. */
  private exit: Exit | undefined;

  /** Starts the CLI and gives it the prompt. */
  static async start(
    { engine, findObjection }: GuardedEngine,
    task: AgentTask,
    context: StepContext,
  ): Promise<AgentStep> {
    const sandbox = task.isSandboxed ? context.sandbox : undefined;
    const launch = { ...task.launch, sandbox: sandbox?.access() };
    const env = sandbox ? environmentOfCli(sandbox.box, { ...context.env, ...launch.setup?.env }) : context.env;
    task.policy.sandbox = sandbox && { places: sandbox.box.places, temporary: sandbox.box.temporary };
    const own = engine.command(launch, env);
    const [program = '', ...args] = [
      ...((await sandbox?.box.maskedCommand(context.spec.cwd)) ?? []),
      engine.program,
      ...own.args,
    ];
    const step = new AgentStep(
      engine,
      task,
      { ...context, sandbox },
      startChild(program, args, context.spec.cwd, { ...env, ...own.env }),
    );
    const host = step.createHost((call) => findObjection(call, task.policy));
    step.driver = await engine.connect(host, launch, env);
    const { child, ended } = step.process;
    const output = readAgentOutput(child, step.driver, context);
    child.stdout.on('data', () => step.watchdog.noteActivity());
    void ended.then((ending) => step.conclude(step.exitAfter(ending, output.lastOutput())));
    if (step.pid === undefined) return step;
    context.record({ type: 'agent.started', engine: engine.id, pid: step.pid });
    step.say(task.prompt, task.images, task.reference);
    return step;
  }

  private constructor(engine: Engine, task: AgentTask, context: StepContext, started: ReturnType<typeof startChild>) {
    this.engine = engine;
    this.context = context;
    this.commands = task.launch.setup?.commands;
    this.prompt = withReference(expandCommand(task.prompt, this.commands), task.reference);
    this.isPlanning = task.isPlanning ?? task.launch.isReadOnly;
    this.done = new Promise((resolve) => {
      this.resolve = resolve;
    });
    this.process = started;
    const toolHooks = task.launch.setup?.toolHooks;
    this.hooks = toolHooks && context.sandbox && new ToolHooks(toolHooks, context.sandbox, context);
    this.entry = context.sandbox && new EntryCheck(context.sandbox, () => this.haltForLeavingSandbox());
    this.pid = this.process.child.pid;
    this.requests = new Requests(task.policy, engine.can, context);
    learnSecrets(secretsOfEnvironment(context.env));
    this.checkpointer = createCheckpointer(task.trail, context);
    this.budget = new RunBudget(task.prices ?? {}, context.record);
    this.budget.allow(task.budgetUsd ?? null);
    this.watchdog = new Watchdog(task, {
      stop: (reason) =>
        this.halt({ outcome: 'failed', cause: 'runaway', message: `The agent was stopped: ${reason}.` }),
      // Without steering, the reminder would only arrive when the turn is over, and cost another.
      tell: (text) =>
        engine.can.steer
          ? this.apply({ type: 'say', text })
          : context.record({ type: 'notice', level: 'warning', text: 'It reached max_tool_calls, and may carry on.' }),
      stalled: (silentMs) => context.record({ type: 'runner.stalled', silentMs }),
      isWaitingForPerson: () => context.requests.isWaiting || this.idle !== undefined || this.exit !== undefined,
    });
  }

  apply(command: CommandBody & { id?: string }): boolean {
    if (command.type === 'budget') this.budget.allow(command.usd);
    const startsTurn = command.type === 'say' && this.idle !== undefined;
    const isMidWork = command.type !== 'say' && (!this.hasJustSpoken || this.driver.willContinue?.());
    if (this.budget.isEmpty && (startsTurn || isMidWork)) this.halt(SPENT);
    if (this.exit) return false;
    if (command.type !== 'budget') this.watchdog.noteActivity();
    if (command.type === 'say')
      this.say(this.isPlanning ? `${command.text}\n\n${PLAN_AGAIN}` : command.text, command.images);
    this.context.requests.apply(command);
    if (command.type === 'interrupt' && !this.idle) this.driver.interrupt();
    return true;
  }

  unread(): string[] {
    return this.driver.unread?.().filter((text) => text !== this.prompt) ?? [];
  }

  halt(exit: Exit): void {
    if (this.exit) return;
    this.exit = exit;
    this.context.requests.withdrawAll('the run is ending');
    // A signal would lose the turn's cost; an interrupt makes the CLI report it.
    const tallied = new Promise<void>((resolve) => {
      this.onIdle = resolve;
    });
    if (!this.idle) this.driver.interrupt(true);
    void Promise.race([this.idle ?? tallied, this.process.ended, sleep(TALLY_MS)]).then(() => this.conclude(exit));
  }

  private say(text: string, images?: Image[], reference?: string): void {
    if (this.idle?.outcome === 'interrupted') this.context.record({ type: 'runner.waiting', reason: null });
    this.idle = undefined;
    this.driver.say(withReference(expandCommand(text, this.commands), reference), images);
    this.context.record({ type: 'message', role: 'user', text: withoutFrames(text) });
  }

  private createHost(findObjection: (call: ToolCall) => Promise<Objection | undefined>): EngineHost {
    // Requests that the guards are still checking. Those can be withdrawn too.
    const awaitingGuards = new Set<string>();
    const never = new Promise<never>(() => {});
    return {
      send: (message) => this.process.child.stdin.write(`${JSON.stringify(message)}\n`),
      emit: (event) => this.observe(event),
      askPermission: async (id, call) => {
        awaitingGuards.add(id);
        const path = this.context.sandbox?.links.makeFor(call.action);
        const objection = await findObjection(call);
        const verdict = await (!awaitingGuards.delete(id) || this.exit
          ? never
          : this.requests.askPermission(id, call, objection, () => this.saveMeanwhile()));
        const message = verdict.allowed && (await this.prepareFor(call, verdict.leaves));
        if (this.exit) return never;
        if (message) return { allowed: false, message };
        return verdict.allowed && path ? { ...verdict, path } : verdict;
      },
      askQuestion: (id, question) => (this.exit ? never : this.requests.askQuestion(id, question)),
      withdraw: (id) => void (awaitingGuards.delete(id) || this.context.requests.withdraw(id, 'the agent withdrew it')),
      idle: (result) => {
        awaitingGuards.clear();
        void this.settle(result);
      },
      abort: (failure) => this.halt(this.failed(failure)),
    };
  }

  /** Gives the reason if the call must not go ahead after all. */
  private async prepareFor(call: ToolCall, leaves: Leaving[] = []): Promise<string | undefined> {
    const sandbox = call.action.kind === 'command' ? this.context.sandbox : undefined;
    await this.entry?.settled;
    const refusal = await this.hooks?.before(call);
    if (refusal) return refusal;
    const [message] = await Promise.all([this.checkpointer?.before(call), sandbox?.offerServices()]);
    sandbox?.outside.letOut(leaves);
    if (sandbox) this.entry?.noteAllowed(call.summary);
    return message;
  }

  private saveMeanwhile(): void {
    if (this.checkpointer instanceof Checkpointer) this.checkpointer.saveMeanwhile();
  }

  private haltForLeavingSandbox(): void {
    const message = `${this.engine.name} ran a command outside the sandbox, so it was stopped. Use its tested version (${this.engine.testedVersion}), or: muxcrew config set --project sandbox false`;
    this.halt({ outcome: 'failed', cause: 'error', message });
  }

  private observe(event: AgentEvent): void {
    this.entry?.follow(event);
    this.context.sandbox?.follow(event);
    this.hooks?.follow(event);
    this.context.record(event.type === 'usage' ? this.budget.count(event) : event);
    this.watchdog.observe(event);
    this.checkpointer?.follow(event);
    if (event.type === 'message' || event.type === 'tool.called')
      this.hasJustSpoken = event.type === 'message' && !event.parentId;
    if (this.budget.isEmpty && this.wouldSpendMore(event)) this.halt(SPENT);
  }

  // Stopping an agent during its final message would save nothing, and cost another turn to repeat it.
  private wouldSpendMore(event: AgentEvent): boolean {
    if (event.type === 'turn.ended') return this.unread().length > 0 || !!this.driver.willContinue?.();
    return event.type === 'tool.called' || (event.type === 'usage' && !event.isFinal && !this.hasJustSpoken);
  }

  private async settle(result: TurnResult): Promise<void> {
    this.idle = result;
    this.context.requests.withdrawAll('the turn ended');
    if (this.exit) return this.onIdle();
    if (result.outcome === 'interrupted') {
      return this.context.record({ type: 'runner.waiting', reason: 'interrupted; it waits for your next message' });
    }
    await this.entry?.settled;
    await this.context.pane.doneTyping();
    if (this.idle === result) await this.conclude(this.exitFor(result));
  }

  private async conclude(exit: Exit): Promise<void> {
    this.exit ??= exit;
    this.process.child.stdin.end();
    await Promise.race([this.process.ended, sleep(EXIT_MS)]);
    if (this.exit.outcome === 'succeeded') await this.hooks?.finish();
    await this.checkpointer?.finish();
    this.resolve(this.exit);
  }

  // An exit code proves nothing either way: only the stream can say that the work is done.
  private exitAfter(ending: Ending, lastOutput: string): Exit {
    if (this.idle && this.idle.outcome !== 'interrupted') return this.exitFor(this.idle);
    const { name, installHint } = this.engine;
    if ('error' in ending)
      return { outcome: 'failed', cause: 'launch', message: `${name} ${describeEnding(ending)}. ${installHint}` };
    const message = `${name} ${describeEnding(ending)} before it finished${lastOutput ? `: ${lastOutput}` : '.'}`;
    return { outcome: 'failed', cause: 'error', message };
  }

  private exitFor(result: Exclude<TurnResult, { outcome: 'interrupted' }>): Exit {
    if (result.outcome === 'failed') return this.failed(result);
    return { outcome: 'succeeded', text: result.text, unfinished: result.unfinished };
  }

  private failed({ cause, message, resetsAt, model }: Failure): Exit {
    const { name, loginHint } = this.engine;
    const explained: Partial<Record<Failure['cause'], string>> = {
      auth: `${name} is not logged in: ${message}\n${loginHint}\nIf it works in your terminal, run: muxcrew doctor`,
      credit: `The account that ${name} uses has no credit: ${message}\nAdd credit or raise its limit, then retry the job.`,
    };
    return { outcome: 'failed', cause, resetsAt, model, message: explained[cause] ?? message };
  }
}

function withReference(text: string, reference: string | undefined): string {
  return reference ? `${text}\n\n${reference}` : text;
}
