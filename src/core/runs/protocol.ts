// What a daemon and a runner tell each other, through the files of a run's folder. A new daemon must follow an old
// runner: add to these types, and never change or remove anything without a new version.

import { dirname, join } from 'node:path';
import type { AgentEvent, Failure, Image, Launch } from '../../engines/contract.ts';
import type { PluginRef } from '../../engines/plugin-api/protocol.ts';
import type { CustomEngines } from '../../engines/plugin-api/registry.ts';
import type { Policy, Rule } from '../../engines/policy/types.ts';
import type { Prices } from '../../engines/price.ts';
import type { CheckpointTarget } from '../../system/git/checkpoints/checkpoints.ts';
import type { Isolation } from '../../system/process/worktree-environment.ts';
import type { SandboxSpec } from '../../system/sandbox/spec.ts';
import type { Answer, Card } from '../decisions/card.ts';

export const PROTOCOL_VERSION = 1;

/** Tells a runner that its spec is there, or its inbox has grown. A file watch per runner would use up the system's 128 or so. */
export const WAKE_SIGNAL = 'SIGUSR2';

export function runFiles(folder: string) {
  return {
    ticket: join(folder, 'ticket.json'),
    spec: join(folder, 'spec.json'),
    claim: join(folder, 'claim'),
    journal: join(folder, 'journal.jsonl'),
    inbox: join(folder, 'inbox.jsonl'),
    raw: join(folder, 'raw.jsonl'),
    output: join(folder, 'output.log'),
  };
}

export interface ShellTask {
  kind: 'shell';
  name: string;
  command: string;
  timeoutMs: number;
  /** Marks a set-up: the file is there, with this content, only while the last one has succeeded. */
  stamp?: { file: string; content: string };
  /** For a set-up: the task starts even if it fails. */
  mayFail?: boolean;
  /** A command for when its processes are gone, however it ended. */
  finally?: string;
  /** It cannot work in the sandbox, so it runs outside once the person has allowed that. */
  leavesSandbox?: boolean;
  /** Whether the end of its output is its result. */
  keepsOutput?: boolean;
  /** For a workflow's command, whose changes can be undone. */
  trail?: CheckpointTarget;
}

export interface AgentTask {
  kind: 'agent';
  engine: string;
  /** The engines that config adds. */
  customEngines: CustomEngines;
  plugins?: { guards: PluginRef[]; engine?: PluginRef };
  prompt: string;
  /** Follows the prompt, and is left out of the transcript. */
  reference?: string;
  /** Whether its commands run in the sandbox. */
  isSandboxed?: boolean;
  /** Whether its last message is taken as a plan. */
  isPlanning?: boolean;
  images: Image[];
  launch: Launch;
  policy: Policy;
  limits: { toolCallsPerTurn: number; stallMs: number };
  /** For a run that can change a worktree. */
  trail?: CheckpointTarget;
  prices?: Prices;
  /** What the run may spend in all, in US dollars. */
  budgetUsd?: number | null;
}

/** Hands the window to a CLI's own interface. */
export interface TakeoverTask extends Pick<AgentTask, 'engine' | 'launch'> {
  kind: 'takeover';
}

/** What a run does. Its purpose supplies this. */
export interface Assignment {
  /** The job's title, for the pane. */
  title: string;
  cwd: string;
  /** Whether nobody but this job works in `cwd`. */
  ownsCwd: boolean;
  /** Added to the job's environment. */
  variables: Record<string, string>;
  /** For a run in a worktree. */
  isolation?: Isolation;
  /** Absent where none can start, or the person has switched it off. */
  sandbox?: SandboxSpec;
  /** How the sandbox's own questions are put. */
  asking?: { isUnattended: boolean; limitMs?: number };
  /** Runs first; if it fails, the task does not start. */
  setup?: ShellTask;
  /** The worktrees of the job's other repositories, in the order of their set-ups. */
  others?: OtherWorktree[];
  task: ShellTask | AgentTask | TakeoverTask | { kind: 'none' };
}

/** Its set-up runs in its own folder, environment and sandbox. */
export interface OtherWorktree extends Pick<Assignment, 'cwd' | 'isolation' | 'sandbox' | 'setup'> {
  /** It depends on the run's own repository, so its set-up comes after that one's. */
  isLater: boolean;
}

/** The folder in which nobody else works. A job's worktrees lie side by side in one. */
export function ownFolderOf({ ownsCwd, cwd, others }: Assignment): string | undefined {
  if (!ownsCwd) return undefined;
  return others?.length ? dirname(cwd) : cwd;
}

/** It appears when the run's folder is ready. The runner starts before that, so that the two waits overlap. */
export interface RunSpec extends Assignment {
  version: number;
}

/** Who a runner is. It is written before the runner starts. */
export interface Ticket {
  version: number;
  runId: string;
  jobId: string;
  /** Where the runner fetches the job's environment, which is never written down. */
  api: { socket: string; token: string };
}

export type CommandBody =
  | { type: 'answer'; requestId: string; answer: Answer }
  | { type: 'say'; text: string; images?: Image[] }
  | { type: 'allow'; rule: Rule }
  | { type: 'budget'; usd: number | null }
  | { type: 'interrupt' }
  /** Starts the wait for a stall anew. */
  | { type: 'keep-waiting' }
  | { type: 'stop' };

/** A line of the inbox. The same one may be written many times, and is applied once. */
export type Command = CommandBody & { id: string; version: number };

export type Exit =
  | { outcome: 'succeeded'; text: string; unfinished?: string }
  /** `exit` and `timeout` are a shell task's own failures; `launch` means that nothing ran; `cap` that its budget is spent. */
  | {
      outcome: 'failed';
      cause: Failure['cause'] | 'setup' | 'launch' | 'exit' | 'timeout' | 'cap';
      message: string;
      resetsAt?: string;
      model?: string;
      output?: string;
    }
  /** It lost its window or its runner. */
  | { outcome: 'interrupted'; message: string }
  | { outcome: 'stopped' };

export interface Grant {
  scope: 'job' | 'project';
  rule: Rule;
}

export type JournalEvent =
  | AgentEvent
  | { type: 'runner.started'; version: number; pid: number }
  | { type: 'shell.started'; name: string; command: string }
  | { type: 'shell.output'; text: string }
  | { type: 'shell.ended'; name: string; passed: boolean; summary: string }
  | { type: 'agent.started'; engine: string; pid: number }
  | { type: 'request.opened'; requestId: string; card: Card }
  /** With no `commandId`, the answer was given in the pane. */
  | { type: 'request.answered'; requestId: string; answer: Answer; summary: string; commandId?: string; grant?: Grant }
  | { type: 'request.withdrawn'; requestId: string; reason: string }
  /** What the run waits for a person to do, or null when it goes on. */
  | { type: 'runner.waiting'; reason: string | null }
  /** The agent has printed nothing for this long, though it waits for nobody. Null when it speaks again. */
  | { type: 'runner.stalled'; silentMs: number | null }
  | { type: 'runner.budget'; usd: number | null }
  | { type: 'plugin.failed'; entry: string; fault: string }
  /** The files are in this checkpoint now. `isOwn` says that it follows a change by this run. */
  | { type: 'checkpoint'; number: number; isOwn?: boolean }
  | { type: 'command.applied'; commandId: string }
  /** `unsaid` are messages that the runner took and the agent never read. */
  | { type: 'runner.ended'; exit: Exit; unsaid: string[] };
