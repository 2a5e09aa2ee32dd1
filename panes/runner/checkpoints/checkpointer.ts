import type { AgentEvent, ToolCall } from '../../../src/engines/contract.ts';
import { warningEvent } from '../../../src/engines/events.ts';
import { messageOf } from '../../../src/lib/refusal.ts';
import { maskPlainSecrets } from '../../../src/lib/secrets/find.ts';
import { shorten } from '../../../src/lib/text/clip.ts';
import { oneLine } from '../../../src/lib/text/visible.ts';
import {
  type Checkpoint,
  type CheckpointTarget,
  listCheckpoints,
  refreshIndexCopy,
  takeCheckpoint,
  type Worktrees,
} from '../../../src/system/git/checkpoints/checkpoints.ts';
import type { Cause } from '../../../src/system/git/checkpoints/folder-checkpoints.ts';
import { learnSecretsOfCopies } from '../../../src/system/git/copied-secrets.ts';
import { copiesIn } from '../../../src/system/git/own-changes.ts';
import { worktreeAt } from '../git.ts';
import type { StepContext } from '../step.ts';
import { LargeFiles } from './large-files.ts';

const NEXT_SECOND_MS = 1100;

export const changesNothing = ({ action }: ToolCall) => action.kind === 'read' || action.kind === 'internal';

/** The commit message of the checkpoint that follows this call. */
export const labelOf = ({ name, summary }: ToolCall) =>
  `after ${oneLine(shorten(maskPlainSecrets(`${name} ${summary.slice(0, 2000)}`), 100))}`;

/** Saves the job's worktrees before each change. A failure to save is reported once, and does not stop the agent. */
export class Checkpointer {
  private readonly trail: CheckpointTarget;
  private readonly record: StepContext['record'];
  private readonly worktree: Worktrees;
  private readonly sandbox: StepContext['sandbox'];
  /** By worktree. */
  private readonly large = new Map<string, LargeFiles>();
  private readonly told = new Set<string>();
  private queue = Promise.resolve();
  private last: Checkpoint | undefined;
  /** What was last allowed, until its result is saved. */
  private cause: string | undefined;
  private reported: number | undefined;
  private hasWarned = false;

  constructor(
    trail: CheckpointTarget,
    { spec, gitEnv, record, sandbox }: Pick<StepContext, 'gitEnv' | 'record' | 'sandbox'> & { spec: { cwd: string } },
  ) {
    this.trail = trail;
    this.record = record;
    this.sandbox = sandbox;
    const others = Object.entries(trail.others ?? {}).map(
      ([id, { path, gitFolder }]) => [id, worktreeAt(path, gitEnv, gitFolder)] as const,
    );
    this.worktree = {
      ...worktreeAt(spec.cwd, gitEnv, trail.gitFolder),
      others: trail.others && Object.fromEntries(others),
    };
    for (const one of [this.worktree, ...others.map(([, worktree]) => worktree)]) {
      learnSecretsOfCopies(one.path, copiesIn(one));
      // Done while the agent still thinks. If it fails, checkpoints are only slower.
      setTimeout(() => refreshIndexCopy(one.git, one.gitFolder).catch(() => {}), NEXT_SECOND_MS).unref();
    }
  }

  async before(call: ToolCall): Promise<undefined> {
    if (!changesNothing(call)) await this.beforeChange({ label: labelOf(call) });
  }

  async beforeChange({ label }: Cause): Promise<undefined> {
    const saved = this.take(true);
    this.cause = `${label}${this.trail.by ?? ''}`;
    await saved;
  }

  /** Saves the last change while a person decides, so that their answer has less to wait for. */
  saveMeanwhile(): void {
    const { cause } = this;
    if (cause) void this.take(true);
    this.cause = cause;
  }

  follow(event: AgentEvent): void {
    if (event.type === 'turn.ended') void this.take();
  }

  private take(isMidTurn = false): Promise<void> {
    const { cause } = this;
    this.cause = undefined;
    this.queue = this.queue
      .then(() => this.save(cause, isMidTurn))
      // A teammate in the same worktree may have taken the next number.
      .catch(() => this.save(cause, isMidTurn))
      .catch(() => this.save(cause, isMidTurn))
      .catch((error) => this.warn(error));
    return this.queue;
  }

  /** Resolves once every change that was allowed is saved. */
  finish(): Promise<void> {
    return this.cause ? this.take() : this.queue;
  }

  private async save(cause: string | undefined, isMidTurn: boolean): Promise<void> {
    await this.sandbox?.syncGit();
    const last = this.last ?? (await listCheckpoints(this.worktree.git, this.trail.jobId)).at(-1);
    this.last = undefined;
    const label = cause ?? (last ? 'between turns' : 'at the start');
    if (!isMidTurn) this.large.clear();
    this.last = await takeCheckpoint(this.worktree, this.trail.jobId, last, label, ({ path }, state) =>
      this.largeFilesIn(path).adding(state?.commit),
    );
    const { number } = this.last;
    // A teammate's checkpoint may have this run's change, and the daemon must know that.
    if (this.trail.by ? number !== this.reported : this.last !== last)
      this.record({ type: 'checkpoint', number, isOwn: cause !== undefined });
    this.reported = number;
  }

  private largeFilesIn(worktree: string): LargeFiles {
    const found = this.large.get(worktree) ?? new LargeFiles(worktree, (path) => this.tellOfHeld(path));
    this.large.set(worktree, found);
    return found;
  }

  private tellOfHeld(path: string): void {
    if (this.told.has(path)) return;
    this.told.add(path);
    const text = `${path} is large and keeps changing, so only some of its versions within a turn are saved.`;
    this.record(
      warningEvent(`${text} An undo may bring back an earlier one. If it is only output, have git ignore it.`),
    );
  }

  private warn(error: unknown): void {
    if (this.hasWarned) return;
    this.hasWarned = true;
    this.record(warningEvent(`A checkpoint could not be saved, so undo will skip it: ${messageOf(error)}`));
  }
}
