import { readFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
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
import type { Driver, EngineHost, Image, Launch, TurnResult } from '../contract.ts';
import { Calls } from './calls.ts';
import type { Dialect } from './dialect.ts';
import { failureOf, resultOf, tallyOf, unknownUsage } from './outcome.ts';
import { openSession, type Session } from './session.ts';

const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };
const INPUT_WAIT_MS = 2000;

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
  private readonly opening: Promise<Session>;
  private readonly queue: { text: string; images: Image[] }[] = [];
  private readonly asking = new Map<string, () => void>();
  private feed: (message: AnyMessage) => void = () => {};
  private isBusy = false;
  private isEnding = false;
  /** Updates outside a prompt are a loaded conversation's history. */
  private turn: { session: Session; lastText: string; isEmpty: boolean } | undefined;
  private chunks: { kind: string; text: string } = { kind: '', text: '' };
  private countedUsd: number;
  private sessionUsd = 0;
  private hasPrompted = false;

  constructor(host: EngineHost, launch: Launch, env: Environment, dialect: Dialect) {
    this.host = host;
    this.launch = launch;
    this.dialect = dialect;
    this.calls = new Calls(launch.cwd, dialect);
    this.countedUsd = launch.sessionUsd;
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
    this.opening = openSession(this.agent, launch, env, dialect);
  }

  say(text: string, images: Image[] = []): void {
    this.queue.push({ text, images });
    if (!this.isBusy) this.work().catch((error) => this.host.abort(failureOf(error)));
  }

  interrupt(isForGood = false): void {
    this.isEnding ||= isForGood;
    if (this.turn) void this.agent.notify('session/cancel', { sessionId: this.turn.session.sessionId });
    for (const cancel of this.asking.values()) cancel();
  }

  unread(): string[] {
    return this.queue.map(({ text }) => text);
  }

  receive(message: Record<string, unknown>): void {
    // Read here and not by the SDK, which would complain on the pane about every kind of update that it does not know.
    if (message.method === 'session/update') this.onUpdate(message.params as SessionNotification);
    else if (message.jsonrpc) this.feed(message as AnyMessage);
  }

  private async work(): Promise<void> {
    this.isBusy = true;
    const session = await this.opening;
    if (this.isEnding) return this.host.idle({ outcome: 'interrupted' });
    let result: TurnResult;
    do {
      result = await this.prompt(session);
      this.host.emit({ type: 'turn.ended', result });
    } while (this.queue.length > 0 && result.outcome !== 'failed' && !this.isEnding);
    this.isBusy = false;
    this.host.idle(result);
  }

  private async prompt(session: Session): Promise<TurnResult> {
    const { sessionId, model } = session;
    const prompt = this.takeQueue(session);
    if (!this.hasPrompted) this.host.emit({ type: 'session', sessionId, model });
    this.hasPrompted = true;
    this.host.emit(unknownUsage(model, this.dialect));
    const turn = { session, lastText: '', isEmpty: true };
    this.turn = turn;
    try {
      const response = await this.agent.request('session/prompt', { sessionId, prompt });
      await nextTurn();
      this.flushText();
      this.host.emit(tallyOf(response, model, this.sessionUsd - this.countedUsd, this.dialect));
      this.countedUsd = Math.max(this.countedUsd, this.sessionUsd);
      return resultOf(response, turn.lastText, turn.isEmpty);
    } catch (error) {
      this.flushText();
      return { outcome: 'failed', ...failureOf(error) };
    } finally {
      this.turn = undefined;
    }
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

  private onUpdate({ update }: SessionNotification): void {
    if (!this.turn) return;
    const kind = update.sessionUpdate;
    if (kind === 'agent_message_chunk' || kind === 'agent_thought_chunk') {
      if (kind !== this.chunks.kind) this.flushText();
      this.chunks = { kind, text: this.chunks.text + (update.content.type === 'text' ? update.content.text : '') };
    } else if (kind === 'tool_call' || kind === 'tool_call_update') {
      this.flushText();
      this.turn.isEmpty = false;
      for (const event of this.calls.follow(update)) this.host.emit(event);
    } else if (kind === 'usage_update') {
      if (update.cost?.currency === 'USD') this.sessionUsd = update.cost.amount;
      if (update.size > 0) this.host.emit({ type: 'context', used: update.used, size: update.size });
    } else if ((kind as string) === 'compaction_update' && (update as { status?: string }).status === 'completed')
      this.host.emit({ type: 'compacted' });
  }

  private flushText(): void {
    const { kind, text } = this.chunks;
    this.chunks = { kind, text: '' };
    if (!text || !this.turn) return;
    const isThought = kind === 'agent_thought_chunk';
    if (!isThought) Object.assign(this.turn, { lastText: text, isEmpty: false });
    this.host.emit(isThought ? { type: 'thinking', text } : { type: 'message', role: 'assistant', text });
  }

  private async askPermission({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const id = `${toolCall.toolCallId}/${performance.now()}`;
    const call = this.calls.merge(toolCall);
    if (this.dialect.asksEarly && (await until(() => call.hasInput, INPUT_WAIT_MS))) this.calls.merge(toolCall);
    for (const event of this.calls.announce(call)) this.host.emit(event);
    const cancelled = new Promise<undefined>((resolve) => this.asking.set(id, () => resolve(undefined)));
    const verdict = await Promise.race([this.host.askPermission(id, this.calls.describe(call)), cancelled]);
    this.asking.delete(id);
    this.host.withdraw(id);
    call.wasDenied = !verdict?.allowed;
    if (verdict && !verdict.allowed && verdict.hasNote) this.say(verdict.message);
    // Never an "always" option: the agent would stop asking, and the guards would see nothing more.
    const chosen = verdict && options.find(({ kind }) => kind === (verdict.allowed ? 'allow_once' : 'reject_once'));
    return chosen ? { outcome: { outcome: 'selected', optionId: chosen.optionId } } : CANCELLED;
  }
}
