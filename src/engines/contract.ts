import type { Action } from '../policy/types.ts';

/** A driver for one agent CLI. It only translates: the runner owns the process, the policy and the journal. */
export interface Engine {
  id: string;
  name: string;
  /** A name to find on the job's PATH, or an absolute path. */
  program: string;
  can: Capabilities;
  /** Whether it may be picked for a job that names no engine. */
  isCandidate: boolean;
  installHint: string;
  loginHint: string;
  /** Variables that this CLI sets for its children. A job filed from inside it must not inherit them. */
  parentMarkers: readonly string[];
  /** Learns about the CLI by running it, never by reading its files. */
  probe(run: (args: string[]) => Promise<ProbeOutput>): Promise<Probe>;
  command(launch: Launch): { args: string[]; env: Record<string, string> };
  connect(host: EngineHost, launch: Launch): Driver;
}

export interface Capabilities {
  ask: boolean;
  resume: boolean;
  /** Takes a message in the middle of a turn. */
  steer: boolean;
  reportCost: boolean;
}

export interface ProbeOutput {
  exitCode?: number;
  stdout: string;
  stderr: string;
}

export interface Probe {
  version: string | null;
  /** Null if the CLI does not tell. */
  isLoggedIn: boolean | null;
  /** The kind of login, never the login itself. */
  login: string | null;
}

export interface Launch {
  cwd: string;
  model: string | null;
  /** The conversation to continue. */
  sessionId: string | null;
  /** Added to the CLI's own system prompt. */
  instructions: string;
}

/** One conversation with a running CLI. */
export interface Driver {
  /** Takes a JSON line from the CLI. Unknown ones must be skipped. */
  receive(message: Record<string, unknown>): void;
  say(text: string): void;
  interrupt(): void;
  /** The messages that the CLI is known not to have begun on. */
  unread?(): string[];
}

/** What the runner does for a driver. */
export interface EngineHost {
  /** Writes a JSON line to the CLI. */
  send(message: object): void;
  emit(event: AgentEvent): void;
  /** Resolves when the policy or a person has decided. A withdrawn request never resolves. */
  askPermission(requestId: string, call: ToolCall): Promise<Verdict>;
  askQuestion(requestId: string, question: Question): Promise<Reply>;
  withdraw(requestId: string): void;
  /** The agent has nothing more to do. The run ends with this result, unless a message arrives first. */
  idle(result: TurnResult): void;
  /** Ends the run now, because waiting for the CLI to give up would only cost time. */
  abort(failure: Failure): void;
}

export interface ToolCall {
  name: string;
  /** One line for a transcript, such as the command or the file. */
  summary: string;
  action: Action;
}

/** `command` replaces the one that was asked for. */
export type Verdict = { allowed: true; command?: string } | { allowed: false; message: string };

export interface Question {
  text: string;
  options: { label: string; description?: string }[];
  multiple: boolean;
}

export type Reply = { answers: string[] } | { declined: string };

export interface Failure {
  cause: 'auth' | 'rate_limit' | 'budget' | 'session_missing' | 'error';
  message: string;
}

export type TurnResult =
  | { outcome: 'succeeded'; text: string; structured?: unknown }
  | { outcome: 'interrupted' }
  | ({ outcome: 'failed' } & Failure);

export interface ModelUsage {
  model: string;
  /** Without cached tokens. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  usd: number | null;
}

/** `parentId` is the tool call that started the sub-agent which this comes from. */
export type AgentEvent =
  | { type: 'session'; sessionId: string; model: string | null }
  | { type: 'message'; role: 'user' | 'assistant'; text: string; parentId?: string }
  | { type: 'thinking'; text: string }
  | { type: 'tool.called'; id: string; name: string; summary: string; input: unknown; diff?: string; parentId?: string }
  | { type: 'tool.finished'; id: string; status: 'ok' | 'error' | 'denied'; output: string; parentId?: string }
  /** What was spent since the last final tally. One that is not final is replaced by the next of either kind. */
  | { type: 'usage'; isFinal: boolean; models: ModelUsage[]; sessionUsd?: number }
  | { type: 'turn.ended'; result: TurnResult }
  | { type: 'notice'; level: 'info' | 'warning'; text: string };
