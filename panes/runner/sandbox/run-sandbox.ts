import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { roleOf } from '../../../src/core/decisions/card.ts';
import type { RunSpec } from '../../../src/core/runs/protocol.ts';
import { WAKE_SIGNAL } from '../../../src/core/runs/protocol.ts';
import type { AgentEvent, SandboxAccess } from '../../../src/engines/contract.ts';
import { warningEvent } from '../../../src/engines/events.ts';
import { accessTo } from '../../../src/engines/sandbox-access.ts';
import { newId } from '../../../src/lib/ids.ts';
import { messageOf } from '../../../src/lib/refusal.ts';
import { shorten } from '../../../src/lib/text/clip.ts';
import { shellWord } from '../../../src/lib/text/shell-word.ts';
import { resolveLinks } from '../../../src/system/home/paths.ts';
import type { Environment } from '../../../src/system/process/environment.ts';
import { ADVICE } from '../../../src/system/sandbox/advice.ts';
import { coversHost } from '../../../src/system/sandbox/hosts.ts';
import { Sandbox } from '../../../src/system/sandbox/sandbox.ts';
import { type Place, rootsOf, type SandboxSpec } from '../../../src/system/sandbox/spec.ts';
import { hostRequest } from '../cards.ts';
import type { Recorder } from '../journal.ts';
import { type OpenRequests, type Request, TOO_LATE } from '../open-requests.ts';
import { OutsideCommands } from './outside-commands.ts';
import { TemporaryLinks } from './temporary-links.ts';

const START_AFTER_MS = 1500;
const LOOK_MS = 1000;

interface Parts {
  runId: string;
  spec: RunSpec & { sandbox: SandboxSpec };
  /** The person's environment. */
  env: Environment;
  record: Recorder;
  requests: OpenRequests;
  /** Texts by path, for the agent CLI. */
  masks: Record<string, string>;
  onFailure(error: unknown): void;
}

/** A run's sandbox, and all that its commands ask the person for. */
export class RunSandbox {
  readonly box: Sandbox;
  readonly outside: OutsideCommands;
  readonly links: TemporaryLinks;
  private readonly parts: Parts;
  private readonly folder: string;
  private readonly timer: NodeJS.Timeout;
  private readonly looking: NodeJS.Timeout;
  /** The commands under way, by the id of their call. */
  private readonly running = new Map<string, string>();
  /** The answers that hold until those have ended. */
  private readonly answers = new Map<string, Promise<string | undefined>>();
  private readonly settled = new Set<string>();
  private toldRefusals = '';
  private hasWarned = false;
  private isClosed = false;

  constructor(parts: Parts) {
    const { spec, env, runId } = parts;
    this.parts = parts;
    this.folder = join(spec.sandbox.scratch, runId);
    const installs =
      spec.isolation && spec.task.kind === 'agent' && !spec.sandbox.isReadOnly
        ? join(spec.isolation.gitFolder, 'muxcrew-installs')
        : undefined;
    if (installs) mkdirSync(installs, { recursive: true });
    this.box = new Sandbox(spec.sandbox, {
      folder: this.folder,
      env,
      askAboutHost: (host) => this.askAboutHost(host),
      onOutsideRequest: spec.sandbox.isReadOnly ? undefined : (socket) => void this.outside.serve(socket),
      places: installs ? [{ path: installs, access: 'write' }] : [],
      masks: this.writeMasks(),
      wake: `kill -${WAKE_SIGNAL.slice('SIG'.length)} ${process.pid}`,
    });
    this.outside = new OutsideCommands(this.box, rootsOf(spec.sandbox), (request, signal) => this.ask(request, signal));
    this.links = new TemporaryLinks(this.box);
    // By then the CLI has started, and its model is thinking.
    this.timer = setTimeout(() => this.start(), START_AFTER_MS).unref();
    this.wake();
    // A command may have a service started, as Testcontainers does.
    this.looking = setInterval(
      () => this.running.size > 0 && !this.parts.requests.isWaiting && this.offerServices(),
      LOOK_MS,
    ).unref();
  }

  wake(): void {
    if (!this.isClosed && this.box.isWanted) this.start();
  }

  private start(): void {
    this.box.ready.catch(this.parts.onFailure);
  }

  /** Whether the CLI has sent anything inside. */
  get wasEntered(): boolean {
    return existsSync(join(this.folder, 'entered'));
  }

  /** What an engine gets. */
  access(): SandboxAccess {
    return accessTo(this.box, `: >> ${shellWord(join(this.folder, 'entered'))}`, (output) => this.adviceOn(output));
  }

  adviceOn(output: string): string | undefined {
    const refusals = this.box.refusals();
    const fresh = refusals.slice(this.toldRefusals.length);
    this.toldRefusals = refusals;
    return fresh || this.box.showsItWasStopped(output) ? fresh + ADVICE : undefined;
  }

  follow(event: AgentEvent): void {
    if (event.type === 'tool.called') this.running.set(event.id, event.summary);
    if (event.type === 'tool.finished') this.endCommand(event.id);
    if (event.type === 'turn.ended') for (const id of this.running.keys()) this.endCommand(id);
  }

  commandOf(id: string): string | undefined {
    return this.running.get(id);
  }

  startCommand(id: string, command: string): void {
    this.running.set(id, command);
  }

  endCommand(id: string): void {
    this.running.delete(id);
    if (this.running.size > 0) return;
    for (const host of this.settled) this.answers.delete(host);
    this.settled.clear();
    this.outside.forget();
    void this.syncGit();
  }

  /** A failure is reported once, and stops nothing: the files are the work, whatever git knows of them. */
  syncGit(): Promise<void> {
    return this.box.syncGit().catch((error) => this.warn(error));
  }

  offerServices(): Promise<void> {
    return this.box.offerServices().catch(this.parts.onFailure);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    clearInterval(this.looking);
    this.links.removeAll();
    await this.box.close().catch((error) => this.warn(error));
  }

  private warn(error: unknown): void {
    if (!this.hasWarned)
      this.parts.record(warningEvent(`git in the sandbox is out of step with the worktree: ${messageOf(error)}`));
    this.hasWarned = true;
  }

  private writeMasks(): Place[] {
    return Object.entries(this.parts.masks).map(([name, text], at): Place => {
      const [path, source] = [resolveLinks(join(this.parts.spec.cwd, name)), join(this.folder, `mask-${at}`)];
      if (statSync(path).isDirectory()) return { path, access: 'none' };
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(source, text);
      return { path, access: 'read', source };
    });
  }

  /** Connections to one host share a question. */
  private askAboutHost(host: string): Promise<string | undefined> {
    const isAllowed = () =>
      this.parts.requests.granted.some((rule) => rule.type === 'host' && coversHost(rule.host, host));
    if (isAllowed()) return Promise.resolve(undefined);
    const running = [...this.running.values()].map((command) => `$ ${shorten(command, 500)}`);
    const answer =
      this.answers.get(host) ??
      this.ask({ ...hostRequest(host, running), isAllowed }).finally(() => this.settled.add(host));
    this.answers.set(host, answer);
    return answer;
  }

  /** Gives the reason for a refusal. */
  private async ask(request: Request, gone?: AbortSignal): Promise<string | undefined> {
    const { spec, requests, record } = this.parts;
    if (spec.asking?.isUnattended) {
      record(
        warningEvent(`Refused: the job is unattended. (${request.card.title} ${request.card.body.split('\n')[0]})`),
      );
      return 'the job is unattended, so nobody can be asked';
    }
    const id = `sandbox-${newId()}`;
    gone?.addEventListener('abort', () => requests.withdraw(id, 'the command has ended'));
    const answer = await requests.hold(id, { ...request, limitMs: spec.asking?.limitMs });
    if (typeof answer === 'string') return TOO_LATE;
    if (roleOf(request.card, answer) !== 'deny') return undefined;
    return answer.note ? `the person denied it: ${answer.note}` : 'the person denied it';
  }
}
