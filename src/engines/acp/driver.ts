import { readFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  type AgentCapabilities,
  type AnyMessage,
  type ClientContext,
  type ContentBlock,
  client,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
} from '@agentclientprotocol/sdk';
import { until } from '../../lib/async/until.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { Driver, EngineHost, Image, Launch, ToolCall, TurnResult, Verdict } from '../contract.ts';
import { isAboutNoCredit } from '../describe.ts';
import { warningEvent } from '../events.ts';
import { withNotes } from '../project-setup.ts';
import type { SubAgent } from '../setup-types.ts';
import { AGENT_TOOLS, Calls } from './calls.ts';
import { AGENTS_SERVER, type Dialect, WARNING_FIELD } from './dialect.ts';
import { failureOf, resultOf, tallyOf, unknownUsage } from './outcome.ts';
import { greet, openSession, type Session, serversFor } from './session.ts';
import { SubAgents } from './sub-agents.ts';
import { type Parent, Turn } from './turn.ts';

const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };
const INPUT_WAIT_MS = 2000;
const SUB_AGENT_ROLE =
  'You are a sub-agent. Do only the task below. Your last message is your report to the agent that gave it.';

function imageBlock({ path, mediaType }: Image): ContentBlock {
  return { type: 'image', mimeType: mediaType, data: readFileSync(path, 'base64') };
}

/** Drives any agent that speaks the Agent Client Protocol. It has no steering, so a message waits for the turn's end. */
export class AcpDriver implements Driver {
  private readonly host: EngineHost;
  private readonly launch: Launch;
  private readonly dialect: Dialect;
  private readonly agent: ClientContext;
  private readonly calls: Calls;
  private readonly env: Environment;
  private readonly greeting: Promise<AgentCapabilities>;
  private readonly opening: Promise<Session>;
  private readonly queue: { text: string; images: Image[] }[] = [];
  private readonly asking = new Map<string, () => void>();
  private feed: (message: AnyMessage) => void = () => {};
  private isBusy = false;
  private isEnding = false;
  private wasInterrupted = false;
  /** By session. Updates outside a turn are a loaded conversation's history. */
  private readonly turns = new Map<string, Turn>();
  private readonly subAgents: SubAgents;
  /** The last call that was allowed to start a sub-agent. */
  private startingCallId = '';
  private hasPrompted = false;

  constructor(host: EngineHost, launch: Launch, env: Environment, dialect: Dialect) {
    this.host = host;
    this.launch = launch;
    this.dialect = dialect;
    this.calls = new Calls(launch.cwd, dialect);
    this.env = env;
    this.subAgents = new SubAgents(launch.setup?.agents ?? [], (agent, task) => this.runSubAgent(agent, task));
    const readable = new ReadableStream<AnyMessage>({
      start: (controller) => {
        this.feed = (message) => controller.enqueue(message);
      },
    });
    this.agent = client({ name: 'muxcrew' })
      .onRequest('session/request_permission', ({ params }) => this.askPermission(params))
      // OpenCode sends this after an edit although we do not offer it, and writes the file itself.
      .onRequest('fs/write_text_file', () => ({}))
      .connect({ readable, writable: new WritableStream({ write: (message) => void host.send(message) }) }).agent;
    this.greeting = greet(this.agent);
    this.opening = this.open();
  }

  say(text: string, images: Image[] = []): void {
    this.queue.push({ text, images });
    if (!this.isBusy) this.work().catch((error) => this.host.abort(failureOf(error)));
  }

  interrupt(isForGood = false): void {
    this.isEnding ||= isForGood;
    this.cancelTurns();
  }

  unread(): string[] {
    return this.queue.map(({ text }) => text);
  }

  receive(message: Record<string, unknown>): void {
    // Read here and not by the SDK, which would complain on the pane about every kind of update that it does not know.
    const notification = message.params as SessionNotification;
    if (message.method === 'session/update') this.turns.get(notification.sessionId)?.follow(notification);
    else if (message.jsonrpc) this.feed(message as AnyMessage);
    else if (WARNING_FIELD in message) this.host.emit(warningEvent(String(message[WARNING_FIELD])));
  }

  receiveLog(text: string): void {
    const message = this.dialect.errorIn?.(text);
    if (message && isAboutNoCredit(message)) this.host.abort({ cause: 'credit', message });
  }

  private async open(): Promise<Session> {
    const { launch, env, dialect } = this;
    const own = dialect.hasSubAgents ? { [AGENTS_SERVER]: await this.subAgents.serve(env) } : undefined;
    return openSession(this.agent, await this.greeting, launch, serversFor(launch, env, own), dialect);
  }

  private cancelTurns(): void {
    this.wasInterrupted = true;
    for (const sessionId of this.turns.keys()) void this.agent.notify('session/cancel', { sessionId });
    for (const cancel of this.asking.values()) cancel();
  }

  private async work(): Promise<void> {
    this.isBusy = true;
    const session = await this.opening;
    if (this.isEnding) return this.host.idle({ outcome: 'interrupted' });
    let result: TurnResult;
    do {
      const prompt = this.takeQueue(session);
      if (!this.hasPrompted) this.host.emit({ type: 'session', sessionId: session.sessionId, model: session.model });
      this.hasPrompted = true;
      this.wasInterrupted = false;
      result = await this.promptUntilDone(session, prompt);
      this.host.emit({ type: 'turn.ended', result });
    } while (this.queue.length > 0 && result.outcome !== 'failed' && !this.isEnding);
    this.isBusy = false;
    this.host.idle(result);
  }

  /** An agent that ends its turn before its sub-agents do is given their reports in another. */
  private async promptUntilDone(session: Session, prompt: ContentBlock[]): Promise<TurnResult> {
    const result = await this.prompt(session, prompt);
    if (result.outcome !== 'succeeded') this.cancelTurns();
    const text = await this.subAgents.collect();
    if (!text || result.outcome !== 'succeeded') return result;
    return this.wasInterrupted ? { outcome: 'interrupted' } : this.promptUntilDone(session, [{ type: 'text', text }]);
  }

  private async prompt(session: Session, prompt: ContentBlock[], parent?: Parent): Promise<TurnResult> {
    const { sessionId, model } = session;
    const turn = new Turn(session, this.calls, this.host.emit, parent);
    this.turns.set(sessionId, turn);
    this.host.emit(unknownUsage(model, this.dialect));
    try {
      const response = await this.agent.request('session/prompt', { sessionId, prompt });
      await nextTurn();
      turn.flushText();
      this.host.emit(tallyOf(response, model, turn.sessionUsd - session.countedUsd, this.dialect));
      session.countedUsd = Math.max(session.countedUsd, turn.sessionUsd);
      // The tally has replaced what stood for the other turns too.
      if (this.turns.size > 1) this.host.emit(unknownUsage(model, this.dialect));
      return resultOf(response, turn.lastText, turn.isEmpty);
    } catch (error) {
      turn.flushText();
      return { outcome: 'failed', ...failureOf(error), model: this.dialect.limitsByModel ? model : undefined };
    } finally {
      this.turns.delete(sessionId);
    }
  }

  private async runSubAgent({ instructions, forbidden }: SubAgent, task: string): Promise<string> {
    const { launch, env, dialect, startingCallId: callId } = this;
    const servers = dialect.sharesServers ? [] : serversFor(launch, env);
    const session = await openSession(
      this.agent,
      await this.greeting,
      { ...launch, sessionId: null },
      servers,
      dialect,
    );
    const role = dialect.hasInstructions ? SUB_AGENT_ROLE : withNotes({ ...launch, instructions: SUB_AGENT_ROLE });
    const text = [role, instructions, `The task:\n${task}`].filter(Boolean).join('\n\n');
    const result = this.wasInterrupted
      ? undefined
      : await this.prompt(session, [{ type: 'text', text }], { callId, forbidden });
    if (result?.outcome === 'succeeded') return result.text;
    throw new Error(result?.outcome === 'failed' ? result.message : 'It was interrupted.');
  }

  private takeQueue({ takesImages }: Session): ContentBlock[] {
    const messages = this.queue.splice(0);
    const images = messages.flatMap((message) => message.images);
    if (images.length > 0 && !takesImages) throw new Error('This agent does not take images.');
    const text = messages.map((message) => message.text).join('\n\n');
    const needsInstructions = !this.hasPrompted && !this.launch.sessionId && !this.dialect.hasInstructions;
    // A prompt that opens with "/" or "$" would run as one of the CLI's own commands.
    const preface = needsInstructions
      ? `${this.launch.instructions}\n\nThe person writes:\n`
      : /^\s*[/$]/.test(text) && 'The person writes:\n';
    const texts = [preface, text].flatMap((one): ContentBlock[] => (one ? [{ type: 'text', text: one }] : []));
    return [...texts, ...images.map(imageBlock)];
  }

  private async decide(id: string, call: ToolCall, callId: string, parent: Parent | undefined): Promise<Verdict> {
    const isForSubAgents = call.action.kind === 'internal' && Object.values(AGENT_TOOLS).includes(call.name);
    if (parent && (isForSubAgents || parent.forbidden.includes(call.action.kind)))
      return { allowed: false, message: 'This sub-agent may not do that.' };
    if (!isForSubAgents) return this.host.askPermission(id, call);
    // A CLI gives up on a tool after a while, and never on a request for permission.
    if (call.name === AGENT_TOOLS.wait) await this.subAgents.finish();
    else this.startingCallId = callId;
    return { allowed: true };
  }

  private async askPermission({
    sessionId,
    toolCall,
    options,
  }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const id = `${toolCall.toolCallId}/${performance.now()}`;
    const call = this.calls.merge(toolCall);
    if (this.dialect.asksEarly && (await until(() => call.hasInput, INPUT_WAIT_MS))) this.calls.merge(toolCall);
    const turn = this.turns.get(sessionId);
    turn?.emit(...this.calls.announce(call));
    const cancelled = new Promise<undefined>((resolve) => this.asking.set(id, () => resolve(undefined)));
    const verdict = await Promise.race([
      this.decide(id, this.calls.describe(call), call.toolCallId, turn?.parent),
      cancelled,
    ]);
    this.asking.delete(id);
    this.host.withdraw(id);
    call.wasDenied = !verdict?.allowed;
    if (verdict && !verdict.allowed && verdict.hasNote) this.say(verdict.message);
    // Never an "always" option: the agent would stop asking, and the guards would see nothing more.
    const chosen = verdict && options.find(({ kind }) => kind === (verdict.allowed ? 'allow_once' : 'reject_once'));
    return chosen ? { outcome: { outcome: 'selected', optionId: chosen.optionId } } : CANCELLED;
  }
}
