import type { Environment } from '../system/process/environment.ts';
import type { Action } from './policy/types.ts';
import type { CliSetup, McpServer, ProjectFiles } from './setup-types.ts';

/** A driver for one agent CLI. It only translates: the runner owns the process, the policy and the journal. */
export interface Engine {
  id: string;
  name: string;
  /** A name to find on the job's PATH, or an absolute path. */
  program: string;
  can: Capabilities;
  /** Whether it may be picked for a job that names no engine. */
  isCandidate: boolean;
  /** It follows a script, so it is asked for nothing beyond its job. */
  isScripted?: boolean;
  /** For an engine that needs more than its program, and can tell better what is missing. */
  probesUninstalled?: boolean;
  /** The folder in which a project keeps this CLI's own agents. */
  ownFolder?: string;
  /** Whether it runs every command of its agent through `Launch.sandbox`. Any other engine is asked about as if there were none. */
  usesSandbox?: boolean;
  /** Where it keeps logins and transcripts, which the sandbox hides. They start with `~` or a variable. */
  privateFolders?: string[];
  /** How a project instructs this CLI. */
  project?: ProjectFiles;
  /** Files in `cwd` that it would obey whatever it is told, each with the text that it is shown in their place. */
  masks?(launch: Launch): Record<string, string>;
  installHint: string;
  loginHint: string;
  /** Variables that this CLI sets for its children. A job filed from inside it must not inherit them. */
  parentMarkers: readonly string[];
  /** The version that the test suite runs. One with another minor number gets a warning. */
  testedVersion: string | null;
  selfTest?: SelfTest;
  /** Learns about the CLI by running it, never by reading its files. */
  probe(cli: Cli): Promise<Probe>;
  models(cli: Cli): Promise<string[]>;
  /** For a CLI that knows prices: the models that can do a job's work, cheapest first. */
  modelsByPrice?(cli: Cli): Promise<string[]>;
  /** What the tested version runs when no model is named. A run that shows otherwise corrects it. */
  defaultModel?: string;
  /** Names that stand for its models in every version. They are offered when another model is at its limit. */
  modelAliases?: string[];
  /** The model for a job that asks for `wanted`. It throws a refusal if that model cannot do the work. */
  chooseModel?(cli: Cli, wanted: string | undefined): Promise<string>;
  /** Those of its models that cost an unknown amount and run elsewhere, each with the host. They are never picked unasked. */
  remoteModels?(cli: Cli): Promise<Record<string, string>>;
  /** Has a server get the model ready for a run. It throws a refusal if that cannot be done. */
  prepareModel?(cli: Cli, model: string): Promise<ServedModel>;
  /** `env` is the job's environment. */
  command(launch: Launch, env: Environment): CommandLine;
  connect(host: EngineHost, launch: Launch, env: Environment): Driver | Promise<Driver>;
  /** Opens the CLI's own interface on the launch's conversation. */
  takeOver?(launch: Launch, env: Environment): CommandLine;
  /**
   * The latest conversations that were begun in `folder` or below it, in any order. With `id`, older ones whose ids
   * start with that too. It must spend nothing, and run none of the folder's settings.
   */
  conversations?(cli: Cli, folder: string, id?: string): Promise<PastConversation[]>;
  /**
   * Copies a conversation as it is now, and gives the id by which a launch in the folder `to` continues the copy. That
   * folder is empty meanwhile. It must spend nothing and leave the original as it is, even if that is in mid-turn.
   */
  copyConversation?(cli: Cli, original: Pick<PastConversation, 'id' | 'folder'>, to: string): Promise<string>;
}

export interface PastConversation {
  id: string;
  title: string;
  /** Where it was begun. */
  folder: string;
  /** An ISO time. */
  updatedAt: string;
}

/** How a CLI is run against a scripted model, with no account. */
export interface SelfTest {
  /** The files of an otherwise empty home, and the variables, that point it at this address and at no other. */
  setUp(url: string): { files?: Record<string, string>; env: Environment };
  /** How its model asks to run a command. */
  run(command: string): ToolUse;
}

export interface ToolUse {
  name: string;
  input: object | string;
  namespace?: string;
}

/** The ways into a run's sandbox. */
export interface SandboxAccess {
  /** Commands see this folder under this name too. */
  temporary: string;
  /** bash or zsh. */
  shell: string;
  /**
   * Writes a program that runs `argv` inside, followed by its own arguments, and gives its path. It needs the CLI's
   * environment. `before` is shell code that runs outside first. With `explains`, the output says if the sandbox stopped it.
   */
  writeEntrance(name: string, argv: string[], options?: { before?: string; explains?: boolean }): string;
  /** The port on this machine by which a port inside is reached. */
  reach(port: number): Promise<number>;
  /** What to tell the agent after a command that printed this, if anything. */
  adviceOn(output: string): string | undefined;
  /** Whether the engine's `masks` hold. */
  isMasked: boolean;
}

export interface CommandLine {
  args: string[];
  /** Added to the job's environment. */
  env: Environment;
}

export interface Capabilities {
  /** Asks before it uses a tool. */
  ask: boolean;
  resume: boolean;
  /** Takes a message in the middle of a turn, not only after it. */
  steer: boolean;
  reportCost: boolean;
  /** Runs a command that the person changed, in place of its own. */
  editCommand: boolean;
  /** Can be started with no way to change anything. */
  plan: boolean;
  images: boolean;
}

/** The installed program, with a job's environment, in an empty folder. */
export interface Cli {
  env: Environment;
  cwd: string;
  /** False if the program was not found, which only an engine with `probesUninstalled` gets to see. */
  isInstalled: boolean;
  /** `env` is added to the job's. With `outputFile`, stdout goes there. */
  run(
    args: string[],
    input?: string,
    options?: { cwd?: string; env?: Environment; outputFile?: string },
  ): Promise<{ stdout: string; stderr: string }>;
  /** Sends JSON-RPC calls, each after the answer to the one before, and gives the last answer. */
  call(
    command: CommandLine,
    calls: { method: string; params: object }[],
  ): Promise<{ result?: unknown; error?: { message: string } } | undefined>;
}

export interface Probe {
  /** Why it cannot work, if that is something other than its login. */
  fault?: string;
  /** For an engine that is more than its program. */
  isInstalled?: boolean;
  version: string | null;
  /** Null if the CLI does not tell. */
  isLoggedIn: boolean | null;
  /** Its providers, by name and kind of login. Never a login itself. */
  login: string | null;
}

export interface ServedModel {
  /** The name to ask the server for. */
  id: string;
  /** In tokens. */
  context?: number;
  remoteHost?: string;
}

export interface Launch {
  cwd: string;
  /** The worktrees of the job's other repositories, in which it may do all that it may in `cwd`. */
  otherFolders?: string[];
  model: string | null;
  served?: ServedModel;
  /** The conversation to continue. */
  sessionId: string | null;
  /** Added to the CLI's own system prompt. */
  instructions: string;
  /** The CLI must be started without any tool that changes something. */
  isReadOnly: boolean;
  /** Whether it must have web search, or must not. Otherwise that is left to the CLI. */
  web?: boolean;
  /** Folders besides `cwd` that it may read. */
  readable?: string[];
  /** Files and folders, by their paths from `cwd`, that it reads only after asking. A CLI that reads unasked must be kept from them. */
  privatePaths?: { path: string }[];
  /** Whether a CLI that cannot be kept from running the repository's plugins or hooks may start all the same. */
  allowsPlugins: boolean;
  /** As `.mcp.json` gives them, with their variables unexpanded. */
  mcpServers: Record<string, McpServer>;
  /** What the conversation has cost so far, for a CLI that only reports running totals. */
  sessionUsd: number;
  /** How long commands that the agent left in the background are waited for. */
  backgroundMs?: number;
  setup?: CliSetup;
  /** The runner adds this. */
  sandbox?: SandboxAccess;
  /** A private folder for files that the CLI must be given. */
  scratch: string;
}

export interface Image {
  path: string;
  mediaType: string;
}

/** One conversation with a running CLI. */
export interface Driver {
  /** Takes a JSON line from the CLI. Unknown ones must be skipped. */
  receive(message: Record<string, unknown>): void;
  /** Takes what the CLI prints on stderr. */
  receiveLog?(text: string): void;
  say(text: string, images?: Image[]): void;
  /** With `isForGood` the run is ending, so no message that waits may start another turn. */
  interrupt(isForGood?: boolean): void;
  /** The messages that the CLI is known not to have begun on. */
  unread?(): string[];
  /** True if another turn will follow this one without a message, as when a command in the background ends. */
  willContinue?(): boolean;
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

/** `command` and `path` replace those that were asked for. With `hasNote`, `message` holds the person's own words. */
export type Verdict =
  { allowed: true; command?: string; path?: string } | { allowed: false; message: string; hasNote?: boolean };

export interface Question {
  text: string;
  options: { label: string; description?: string }[];
  multiple: boolean;
}

export type Reply = { answers: string[] } | { declined: string };

export interface Failure {
  cause: 'auth' | 'credit' | 'rate_limit' | 'budget' | 'session_missing' | 'runaway' | 'error';
  message: string;
  /** When a rate limit ends, as an ISO time, if the CLI tells. */
  resetsAt?: string;
  /** The model or the family of models that a rate limit is for, if it leaves the others free. */
  model?: string;
}

export type TurnResult =
  /** `unfinished` tells whoever reviews the work of anything that was cut short. */
  | { outcome: 'succeeded'; text: string; structured?: unknown; unfinished?: string }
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
  /** Set by the runner, for an amount that is not the CLI's own final figure. */
  isEstimate?: boolean;
}

/** How much of one of a subscription's limits is used. */
export interface Allowance {
  /** Such as "5 hours". */
  window: string;
  usedPercent: number | null;
  resetsAt: string | null;
}

/** `parentId` is the tool call that started the sub-agent which this comes from. */
export type AgentEvent =
  | { type: 'session'; sessionId: string; model: string | null }
  | { type: 'message'; role: 'user' | 'assistant'; text: string; parentId?: string }
  | { type: 'thinking'; text: string }
  | { type: 'tool.called'; id: string; name: string; summary: string; input: unknown; diff?: string; parentId?: string }
  | { type: 'tool.finished'; id: string; status: 'ok' | 'error' | 'denied'; output: string; parentId?: string }
  /** What was spent since the last final tally. One that is not final is replaced by the next of either kind. */
  | { type: 'usage'; isFinal: boolean; models: ModelUsage[]; sessionUsd?: number; missesTokens?: boolean }
  /** How full the model's context is, in tokens. */
  | { type: 'context'; used: number; size: number }
  | { type: 'allowance'; windows: Allowance[] }
  | { type: 'compacted' }
  | { type: 'turn.ended'; result: TurnResult }
  | { type: 'notice'; level: 'info' | 'warning'; text: string };
