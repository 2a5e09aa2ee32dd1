import type { Tx } from '../../system/db/store.ts';
import type { AgentContext } from '../agent-context.ts';
import type { RemoteMachine } from '../hosts/remote-machine.ts';
import type { Hold, QueuedRun } from './hold.ts';
import type { Assignment, Exit, JournalEvent } from './protocol.ts';
import type { Run } from './tables.ts';

/** Why a run waits for the person. */
export type Wait = { kind: 'asking'; decision: string; about: string } | { kind: 'interrupted' };

/** All that one kind of run adds to the shared way of admitting, launching and ending runs. */
export interface Purpose {
  /** Gets the run's folder ready. It is called again after a crash, and a refusal fails the run. */
  prepare(context: AgentContext, run: Run): Promise<Assignment>;
  /** A gate keeps the run in the queue, or no longer does. */
  onHold?(tx: Tx, run: QueuedRun, hold: Hold | undefined): Promise<void>;
  /** The run was admitted, began to wait for a person (for `waitsFor`), or went on. */
  onProgress?(tx: Tx, run: Run, waitsFor: Wait | null): Promise<void>;
  /** `unsaid` are the messages that were meant for the agent and did not reach it. */
  onEnd(tx: Tx, run: Run, exit: Exit, unsaid: string[]): Promise<void>;
}

/** What features do about a journal's events. An effect commits together with its event. */
export type Effects = {
  [Type in JournalEvent['type']]?: (tx: Tx, run: Run, event: Extract<JournalEvent, { type: Type }>) => Promise<void>;
};

/** What a run on another machine needs of its job. */
export interface Placement {
  /** Gives the queued runs their `machine`, in these objects too. Returns the live ones whose jobs have left theirs. */
  place(tx: Tx, queue: Placed[]): Promise<Placed[]>;
  /** Sends the files that the run needs, and gives the assignment in that machine's paths. */
  send(run: Run, machine: RemoteMachine, assignment: Assignment): Promise<Assignment>;
  /** Brings the files that it has changed here. */
  fetchFiles(run: FetchedRun, hasSucceeded: boolean): Promise<void>;
}

export type FetchedRun = Pick<Run, 'jobId' | 'purpose' | 'machine'>;

export type Placed = Pick<
  Run,
  'id' | 'jobId' | 'ownerId' | 'engine' | 'purpose' | 'state' | 'machine' | 'hold' | 'heldFor' | 'stopRequestedAt'
>;

/** How features plug into runs. */
export interface RunHooks {
  purposes: Record<string, Purpose>;
  effects: Effects[];
  placement: Placement;
  /** What a run did could not be stored, and never will be. Its job must not go on as if it had been. */
  onFault(tx: Tx, run: Run, reason: string, unsaid: string[]): Promise<void>;
}

export function purposeOf({ purposes }: RunHooks, run: Pick<Run, 'id' | 'purpose'>): Purpose {
  const purpose = purposes[run.purpose];
  if (!purpose) throw new Error(`Run ${run.id} has the unknown purpose "${run.purpose}".`);
  return purpose;
}
