import type { CommandBody, Exit, RunSpec, runFiles } from '../../src/core/runs/protocol.ts';
import type { Environment } from '../../src/system/process/environment.ts';
import type { Recorder } from './journal.ts';
import type { OpenRequests } from './open-requests.ts';
import type { Pane } from './pane.ts';
import type { RunSandbox } from './sandbox/run-sandbox.ts';

/** What the runner gives to each step of a run. */
export interface StepContext {
  spec: RunSpec;
  files: ReturnType<typeof runFiles>;
  /** The worktree's environment, and that for the runner's own git. */
  env: Environment;
  gitEnv: Environment;
  sandbox?: RunSandbox;
  requests: OpenRequests;
  record: Recorder;
  pane: Pane;
}

/** One program of a run: the set-up, then the agent or the check. */
export interface Step {
  /** Resolves when the step has its outcome. The runner then ends whatever still runs. */
  done: Promise<Exit>;
  pid: number | undefined;
  /** False if this step cannot take the command. One with no `id` comes from the pane. */
  apply(command: CommandBody & { id?: string }): boolean;
  /** Messages that it took, and its program never read. */
  unread?(): string[];
  /** Ends the step early, with this outcome. */
  halt(exit: Exit): void;
}
