import { VERSION } from '../../install.ts';
import { messageOf } from '../../lib/refusal.ts';
import type {
  AgentEvent,
  Allowance,
  Driver,
  EngineHost,
  Image,
  Launch,
  SandboxAccess,
  ToolCall,
  TurnResult,
} from '../contract.ts';
import { nestedEvents, toolCalledEvent, warningEvent } from '../events.ts';
import { answerRequest } from './approvals.ts';
import { ENVIRONMENT_ID } from './executor.ts';
import { completionOf, describeItem, failureOf, resultOf } from './items.ts';
import { Limits } from './limits.ts';
import { Meter } from './meter.ts';
import type { Item, Notification, ServerRequest, Turn } from './protocol.ts';
import { Rpc } from './rpc.ts';
import { SubThreads } from './sub-agents.ts';

export const HELLO = { clientInfo: { name: 'muxcrew', version: VERSION }, capabilities: { experimentalApi: true } };

export class CodexDriver implements Driver {
  private readonly host: EngineHost;
  private readonly cwd: string;
  private readonly sandbox: SandboxAccess | undefined;
  private readonly environments: object[] | undefined;
  private readonly rpc: Rpc;
  private readonly meter = new Meter();
  private readonly subThreads = new SubThreads();
  private readonly calls = new Map<string, ToolCall>();
  /** Messages that have not shown up in the conversation yet. */
  private readonly pending: string[] = [];
  /** Messages go out one after another, each knowing whether a turn is on. */
  private sending: Promise<unknown>;
  private inFlight = 0;
  private threadId = '';
  private turnId: string | undefined;
  /** From asking for a turn until it starts. */
  private isTurnDue = false;
  private hasTurnBegun = false;
  private lastText = '';
  /** That of the agent's own last turn, until its sub-agents have ended too. */
  private result: TurnResult | undefined;
  private readonly limits = new Limits();

  /** `thread` holds the parameters to start or resume with, and `executor` those of the one in the sandbox. */
  constructor(host: EngineHost, { cwd, sandbox }: Launch, thread: { threadId?: string }, executor?: Promise<object>) {
    this.sandbox = sandbox;
    this.environments = executor && [{ environmentId: ENVIRONMENT_ID, cwd }];
    this.host = host;
    this.cwd = cwd;
    this.rpc = new Rpc(host.send);
    this.sending = this.open(thread, executor).catch((error) => {
      const message = messageOf(error);
      host.abort({
        cause: thread.threadId && /no rollout|not found/i.test(message) ? 'session_missing' : 'error',
        message,
      });
      return new Promise(() => {});
    });
  }

  say(text: string, images: Image[] = []): void {
    const input = [...images.map(({ path }) => ({ type: 'localImage', path })), { type: 'text', text }];
    this.pending.push(text);
    this.inFlight += 1;
    this.sending = this.sending
      .then(() => this.deliver(input))
      .catch(this.abort)
      .finally(() => (this.inFlight -= 1));
  }

  interrupt(): void {
    if (this.result) this.result = { outcome: 'interrupted' };
    void this.sending.then(() => {
      this.interruptTurn(this.threadId, this.turnId);
      this.interruptSubAgents();
    });
  }

  unread(): string[] {
    return this.pending;
  }

  receive(message: Record<string, unknown>): void {
    if (!('method' in message)) this.rpc.settle(message);
    else if ('id' in message) this.answer(message as unknown as ServerRequest).catch(this.abort);
    else this.onNotification(message as unknown as Notification);
  }

  private readonly abort = (error: unknown) => this.host.abort({ cause: 'error', message: messageOf(error) });

  // The turn may be over by the time this arrives.
  private interruptTurn(threadId: string, turnId: string | undefined): void {
    if (turnId) this.rpc.request('turn/interrupt', { threadId, turnId }).catch(() => {});
  }

  private interruptSubAgents(): void {
    for (const [threadId, turnId] of this.subThreads.working) this.interruptTurn(threadId, turnId);
  }

  private async open(params: { threadId?: string }, executor: Promise<object> | undefined): Promise<void> {
    const [, environment] = await Promise.all([this.rpc.request('initialize', HELLO), executor]);
    this.host.send({ method: 'initialized' });
    if (environment) await this.rpc.request('environment/add', environment);
    const { thread, model } = await this.rpc.request<{
      thread: { id: string; environments?: { environmentId: string }[] };
      model: string;
    }>(params.threadId ? 'thread/resume' : 'thread/start', { ...params, environments: this.environments });
    // A resumed thread gets it with its next turn.
    if (
      environment &&
      !params.threadId &&
      thread.environments?.map((one) => one.environmentId).join() !== ENVIRONMENT_ID
    )
      throw new Error(
        'This version of Codex would run commands outside the sandbox. See the tested one: muxcrew engines',
      );
    this.threadId = thread.id;
    this.meter.model = model;
  }

  private async deliver(input: object[]): Promise<void> {
    const { threadId, turnId } = this;
    // Steering fails if the turn has just ended, and then the message starts the next one.
    if (
      turnId &&
      (await this.rpc.request('turn/steer', { threadId, expectedTurnId: turnId, input }).catch(() => false))
    )
      return;
    this.isTurnDue = true;
    const { environments } = this;
    const inSandbox = environments && {
      environments,
      sandboxPolicy: { type: 'externalSandbox', networkAccess: 'enabled' },
    };
    await this.rpc.request('turn/start', { threadId, input, ...inSandbox });
  }

  private async answer(request: ServerRequest): Promise<void> {
    const result = await answerRequest(request, {
      host: this.host,
      calls: this.calls,
      passOn: (note) => this.say(note),
      environmentId: this.sandbox && ENVIRONMENT_ID,
    });
    // A note must be in the turn before the model is asked again.
    await this.sending;
    const error = { code: -32601, message: 'muxcrew does not handle this' };
    this.host.send({ id: request.id, ...(result ? { result } : { error }) });
  }

  private onNotification({ method, params }: Notification): void {
    const { emit } = this.host;
    const threadId = params?.threadId ?? this.threadId;
    const isOwn = !this.threadId || threadId === this.threadId;
    if (method === 'turn/started') isOwn ? this.onTurnStarted(params.turn) : this.onSubTurn(threadId, params.turn.id);
    if (method === 'turn/completed')
      isOwn ? this.onTurnCompleted(params.turn) : this.onSubTurnEnd(threadId, params.turn);
    if (method === 'item/started') this.onItemStarted(params.item, threadId);
    if (method === 'item/completed') this.onItemCompleted(params.item, threadId);
    if (method === 'serverRequest/resolved') this.host.withdraw(String(params.requestId));
    if (method === 'account/rateLimits/updated') this.onAllowance(this.limits.note(params.rateLimits));
    if (method === 'error' && params.willRetry) {
      const failure = failureOf(params.error);
      if (failure.cause === 'auth') this.host.abort({ ...failure, message: 'The API refused the login (401).' });
      else if (failure.cause === 'credit') this.host.abort(failure);
      else emit(warningEvent(failure.message));
    }
    if (method === 'thread/tokenUsage/updated') {
      const { last, modelContextWindow: size } = params.tokenUsage;
      const isInTurn = this.turnOf(threadId) !== undefined;
      this.meter.note(threadId, params.tokenUsage, isInTurn);
      if (isInTurn) emit(this.meter.report(false));
      if (size && isOwn) emit({ type: 'context', used: last.inputTokens + last.outputTokens, size });
    }
  }

  private onAllowance(windows: Allowance[]): void {
    if (windows.length > 0) this.host.emit({ type: 'allowance', windows });
  }

  private onTurnStarted({ id }: Turn): void {
    this.turnId = id;
    this.isTurnDue = false;
    this.result = undefined;
    this.lastText = '';
    // A thread can be resumed only once it has had a turn.
    if (!this.hasTurnBegun) this.host.emit({ type: 'session', sessionId: this.threadId, model: this.meter.model });
    this.hasTurnBegun = true;
    this.host.emit(this.meter.report(false));
  }

  private onTurnCompleted(turn: Turn): void {
    this.turnId = undefined;
    const result = this.limits.explain(resultOf(turn, this.lastText), this.meter.model);
    // While a tool runs, the model's step is over and is reported.
    this.host.emit(this.meter.report(true, result.outcome === 'interrupted' && this.calls.size === 0));
    if (this.subThreads.working.size === 0) this.calls.clear();
    this.host.emit({ type: 'turn.ended', result });
    this.result = result;
    if (result.outcome !== 'succeeded') this.interruptSubAgents();
    this.reportIfIdle();
  }

  private onSubTurn(threadId: string, turnId: string): void {
    this.subThreads.working.set(threadId, turnId);
    if (this.result && this.result.outcome !== 'succeeded') this.interruptTurn(threadId, turnId);
  }

  private onSubTurnEnd(threadId: string, { status }: Turn): void {
    this.subThreads.working.delete(threadId);
    this.host.emit(this.meter.report(true, status === 'interrupted'));
    if (this.turnId) this.host.emit(this.meter.report(false));
    this.reportIfIdle();
  }

  // A message on its way either joined the last turn or starts another.
  private reportIfIdle(): void {
    void this.sending.then(() => {
      const { result } = this;
      if (!result || this.inFlight > 0 || this.isTurnDue || this.subThreads.working.size > 0) return;
      this.result = undefined;
      this.host.idle(result);
    });
  }

  private turnOf(threadId: string): string | undefined {
    return threadId === this.threadId ? this.turnId : this.subThreads.working.get(threadId);
  }

  private emitFrom(threadId: string, event: AgentEvent): void {
    const events = threadId === this.threadId ? [event] : nestedEvents([event], this.subThreads.callIdOf(threadId));
    for (const one of events) this.host.emit(one);
  }

  private onItemStarted(item: Item, threadId: string): void {
    for (const { text } of item.type === 'userMessage' ? item.content : []) {
      if (text !== undefined && this.pending.includes(text)) this.pending.splice(this.pending.indexOf(text), 1);
    }
    this.subThreads.follow(item);
    if (item.type === 'subAgentActivity' && item.model) this.meter.models.set(item.agentThreadId, item.model);
    const call = describeItem(item, this.cwd);
    if (!call) return;
    this.calls.set(item.id, call);
    this.emitFrom(threadId, toolCalledEvent(item.id, call, call.action));
  }

  private onItemCompleted(item: Item, threadId: string): void {
    this.calls.delete(item.id);
    const event = completionOf(item, this.cwd);
    if (event?.type === 'message' && threadId === this.threadId) this.lastText = event.text;
    if (event) this.emitFrom(threadId, event);
    // Its executor gives a command's output straight to the model, so this has to follow as a message.
    const expectedTurnId = this.turnOf(threadId);
    const text =
      item.type === 'commandExecution' && expectedTurnId && this.sandbox?.adviceOn(item.aggregatedOutput ?? '');
    if (text)
      this.rpc.request('turn/steer', { threadId, expectedTurnId, input: [{ type: 'text', text }] }).catch(() => {});
  }
}
