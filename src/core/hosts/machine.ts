// All that differs by where a run happens. This machine implements it, and a worker serves that same code for another.
import type { Engine, ServedModel } from '../../engines/contract.ts';
import type { EngineStatus, Listing } from '../../engines/probe.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Socket } from '../../system/platform/types.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { CliSurvey } from '../projects/cli-settings.ts';
import type { RunPane } from '../runs/panes.ts';
import type { Command } from '../runs/protocol.ts';

/** A machine's agent CLIs. `env` is the job's, which counts only here: another machine has its own. */
export interface Clis {
  readonly host: string;
  /** Set if no machine can be asked just now, so that the answers are from the last time. */
  readonly isFromMemory?: boolean;
  status(engine: Engine, env: Environment): Promise<EngineStatus>;
  /** Those that a tier may stand for. */
  models(engine: Engine, env: Environment): Promise<Listing>;
  /** The model that a job will run with. Undefined leaves it to the CLI. */
  chooseModel(engine: Engine, wanted: string | undefined, env: Environment): Promise<string | undefined>;
  prepareModel(engine: Engine, model: string, env: Environment): Promise<ServedModel | undefined>;
  /** How the installed version has failed its self-test, if it has. */
  failedSelfTest(engine: Engine, env: Environment): Promise<FailedSelfTest | undefined>;
  /** What the CLI's settings in the home folder forbid or want asked. */
  personsRules(engine: Engine, isBeside: boolean, env: Environment): Promise<CliSurvey>;
  /** Why no sandbox can start, with the fix. */
  sandboxFault(env: Environment): Promise<string | undefined>;
  forget(engineId: string): void;
}

export interface FailedSelfTest {
  failed: 'asking' | 'sandbox' | 'unknown';
  text: string;
}

export interface RunnerStart {
  runId: string;
  window: string;
  /** It shares the window of one of these runs, if it can. */
  beside: string[];
}

/** A program for the person's terminal. `env` is added to theirs. */
export interface TerminalCommand {
  program: string;
  args: string[];
  env: Environment;
}

export interface Machine {
  readonly clis: Clis;
  /** Resolves once the run has a runner. Its ticket is in the run's folder here. */
  startRunner(start: RunnerStart): Promise<void>;
  /** The spec is in the run's folder here. */
  giveSpec(runId: string): Promise<void>;
  /** A message may name the attachments of the job `jobId`. */
  deliver(runId: string, commands: Command[], jobId: string): Promise<void>;
  /** Stops the run's runner, and keeps one that is yet to start from taking it. */
  giveUp(runId: string): Promise<void>;
  panes(): Promise<RunPane[]>;
  /** Its viewers go to the window `next`, or else back to their own terminals. */
  closePane(pane: Pick<RunPane, 'id' | 'viewers'>, next: string | undefined): Promise<void>;
  showInboxCount(count: number): Promise<void>;
  /** tmux's socket there, and on another machine the command that shows the window. */
  wayToWindow(windowId: string): Promise<{ socket: string; command?: TerminalCommand } | undefined>;
  socketsOn(port: number): Promise<Socket[]>;
}

/** The link to a machine is down. What was asked may or may not have been done, and is asked again on its return. */
export class MachineAway extends Refusal {
  constructor(message: string) {
    super('unavailable', message);
  }
}
