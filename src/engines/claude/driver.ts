import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { messageOf } from '../../lib/refusal.ts';
import type { AgentEvent, Driver, EngineHost, Image, Launch, TurnResult } from '../contract.ts';
import { Approvals } from './approvals.ts';
import { BackgroundWait } from './background.ts';
import { Limits } from './limits.ts';
import { Meter } from './meter.ts';
import type { Line, ResultLine, SystemLine } from './protocol.ts';
import { assistantEvents, toolResultEvents, turnResult } from './transcript.ts';

const OPENING_COST = 'opening-cost';

export class ClaudeDriver implements Driver {
  private readonly host: EngineHost;
  private readonly cwd: string;
  private readonly meter: Meter;
  private readonly approvals: Approvals;
  private readonly background: BackgroundWait;
  private readonly limits = new Limits();
  /** Messages that the CLI has not begun on. A result that comes meanwhile belongs to an earlier one. */
  private readonly queued = new Map<string, string>();
  private tracksMessages = false;
  /** Stays true after a result while a background sub-agent works. */
  private isBusy = false;
  /** Set while commands are in the background, until the next message. */
  private isInterrupted = false;
  private result: TurnResult | undefined;
  private apiError: string | undefined;
  private sessionId: string | undefined;

  constructor(host: EngineHost, { cwd, sessionId, backgroundMs = 0 }: Launch) {
    this.host = host;
    this.cwd = cwd;
    this.meter = new Meter(sessionId !== null);
    this.approvals = new Approvals(host, cwd);
    this.background = new BackgroundWait(host, backgroundMs, (text) => this.say(text));
    if (sessionId) this.request('get_session_cost', OPENING_COST);
  }

  say(text: string, images: Image[] = []): void {
    const uuid = randomUUID();
    this.queued.set(uuid, text);
    this.background.end();
    this.background.forgetSummary();
    this.isInterrupted = false;
    this.result = undefined;
    const pictures = images.map(({ path, mediaType }) => ({
      type: 'image',
      source: { type: 'base64', media_type: mediaType, data: readFileSync(path, 'base64') },
    }));
    const content = pictures.length > 0 ? [...pictures, { type: 'text', text }] : text;
    // Without client_composed, a leading "/" runs a command and "@path" pulls in that file unasked.
    this.host.send({ type: 'user', uuid, client_composed: true, message: { role: 'user', content } });
  }

  interrupt(): void {
    const { isWaiting } = this.background;
    this.isInterrupted = this.background.tasks.length > 0 && this.unread().length === 0;
    this.background.end();
    if (isWaiting) this.host.idle({ outcome: 'interrupted' });
    else this.request('interrupt');
  }

  unread(): string[] {
    return this.tracksMessages ? [...this.queued.values()] : [];
  }

  willContinue(): boolean {
    return this.background.tasks.length > 0;
  }

  receive(message: Record<string, unknown>): void {
    const line = message as unknown as Line;
    switch (line.type) {
      case 'system':
        this.onSystem(line);
        break;
      case 'assistant':
        this.apiError = line.error;
        this.emit(...assistantEvents(line, this.cwd), this.meter.countMessage(line));
        break;
      case 'user':
        this.emit(...toolResultEvents(line));
        break;
      case 'result':
        this.onResult(line);
        break;
      case 'control_request':
        this.request('get_session_cost');
        this.approvals.answer(line).catch((error) => this.host.abort({ cause: 'error', message: messageOf(error) }));
        break;
      case 'rate_limit_event':
        this.emit(...this.limits.note(line.rate_limit_info));
        break;
      case 'control_cancel_request':
        this.approvals.withdraw(line.request_id);
        break;
      case 'control_response':
        this.onCost(line.response.request_id, line.response.response?.text);
        break;
      case 'command_lifecycle':
        this.tracksMessages = true;
        if (line.state !== 'queued') this.queued.delete(line.command_uuid);
        if (line.state === 'started') this.result = undefined;
        break;
    }
    if (this.result && !this.isBusy && this.unread().length === 0) {
      const { result } = this;
      this.result = undefined;
      this.background.begin(this.isInterrupted ? { outcome: 'interrupted' } : result);
    } else if (!this.isBusy) this.background.resume();
  }

  private onSystem(line: SystemLine): void {
    if (line.subtype === 'init') this.onSession(line.session_id, line.model);
    if (line.subtype === 'session_state_changed') this.isBusy = line.state !== 'idle';
    if (line.subtype === 'session_state_changed' && this.isBusy) this.background.pause();
    // A command that ends would start a turn, which the person has not asked for.
    if (line.subtype === 'init' && this.isInterrupted) this.request('interrupt');
    if (line.subtype === 'background_tasks_changed') this.background.tasks = line.tasks;
    if (line.subtype === 'task_notification' && line.status !== 'stopped') this.background.forgetSummary();
    if (line.subtype === 'compact_boundary') this.emit({ type: 'compacted' });
    if (line.subtype !== 'api_retry') return;
    const text = `The API failed (${line.error_status ?? line.error}); retry ${line.attempt} of ${line.max_retries}.`;
    this.emit({ type: 'notice', level: 'warning', text });
    // The CLI would go on for minutes. Its first retry is let through, because that one may carry a refreshed token.
    if (line.error_status === 401 && line.attempt > 1)
      this.host.abort({ cause: 'auth', message: 'The API refused the login (401).' });
  }

  private onResult(line: ResultLine): void {
    this.onSession(line.session_id, undefined);
    this.result = this.limits.explain(turnResult(line, this.apiError));
    this.emit(this.meter.contextFill(line), this.meter.settle(line), { type: 'turn.ended', result: this.result });
  }

  private onSession(sessionId: string | undefined, model: string | undefined): void {
    if (!sessionId || sessionId === this.sessionId) return;
    this.sessionId = sessionId;
    this.emit({ type: 'session', sessionId, model: model ?? null });
  }

  // The only report of cost that the CLI gives in mid-turn without a network call is this text.
  private onCost(requestId: string, text = ''): void {
    const usd = Number(/cost:\s+\$([\d.]+)/.exec(text)?.[1]);
    if (Number.isNaN(usd)) return;
    if (requestId === OPENING_COST) this.meter.startsAt(usd);
    else this.emit(this.meter.countCost(usd));
  }

  private request(subtype: string, id: string = randomUUID()): void {
    this.host.send({ type: 'control_request', request_id: id, request: { subtype } });
  }

  private emit(...events: (AgentEvent | undefined)[]): void {
    for (const event of events) if (event) this.host.emit(event);
  }
}
