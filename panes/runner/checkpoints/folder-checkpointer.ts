import type { AgentEvent, ToolCall } from '../../../src/engines/contract.ts';
import { messageOf } from '../../../src/lib/refusal.ts';
import { megabytes } from '../../../src/lib/text/quantities.ts';
import type { CheckpointTarget } from '../../../src/system/git/checkpoints/checkpoints.ts';
import {
  asFolderHistory,
  type Cause,
  hasCause,
  noteCause,
  takeFolderCheckpoint,
} from '../../../src/system/git/checkpoints/folder-checkpoints.ts';
import { LARGEST_SAVED_BYTES } from '../../../src/system/git/checkpoints/folder-files.ts';
import type { Worktree } from '../../../src/system/git/own-changes.ts';
import { withoutWritablePaths } from '../../../src/system/sandbox/programs.ts';
import { gitIn } from '../git.ts';
import type { StepContext } from '../step.ts';
import { changesNothing, labelOf } from './checkpointer.ts';

/** The first checkpoint of a folder reads all of it. */
const TIMEOUT_MS = 30 * 60_000;

/** Saves a folder that is edited in place, before each change and right after it, since others edit there too. */
export class FolderCheckpointer {
  private readonly jobId: string;
  private readonly by: string | undefined;
  private readonly record: StepContext['record'];
  private readonly folder: Worktree;
  private readonly underWay = new Set<string>();
  private queue: Promise<unknown> = Promise.resolve();
  /** Of the calls that were allowed since the agent last had none under way. */
  private cause: Cause | undefined;
  /** Of the change that has been noted, until it is saved. */
  private noted: Cause | undefined;
  private reported: number | undefined;
  private hasSaved = false;

  constructor({ jobId, gitFolder, by }: CheckpointTarget, { spec, gitEnv, record }: StepContext) {
    this.jobId = jobId;
    this.by = by;
    this.record = record;
    this.folder = asFolderHistory(
      gitIn(spec.cwd, withoutWritablePaths(gitEnv, [spec.cwd]), TIMEOUT_MS),
      spec.cwd,
      gitFolder,
    );
  }

  /** Gives the reason if the call must not go ahead. It would overwrite the only copy. */
  async before(call: ToolCall): Promise<string | undefined> {
    if (changesNothing(call)) return undefined;
    const named = call.action.kind === 'edit' && call.action.paths.length > 0 ? call.action.paths : undefined;
    const earlier = this.cause ? this.cause.paths : [];
    return this.beforeChange({ label: labelOf(call), paths: named && earlier && [...earlier, ...named] });
  }

  beforeChange({ label, paths }: Cause): Promise<string | undefined> {
    const cause = { label: `${label}${this.by ?? ''}`, paths };
    this.cause = cause;
    return this.save(() => {
      noteCause(this.folder, this.jobId, cause);
      this.noted = cause;
    });
  }

  follow(event: AgentEvent): void {
    if (event.type === 'tool.called') this.underWay.add(event.id);
    else if (event.type === 'tool.finished') this.underWay.delete(event.id);
    else if (event.type === 'turn.ended') this.underWay.clear();
    else return;
    if (this.underWay.size === 0) void this.finish();
  }

  async finish(): Promise<void> {
    if (this.cause) void this.save();
    this.cause = undefined;
    await this.queue;
  }

  private save(then = () => {}): Promise<string | undefined> {
    // A teammate may have taken the next number.
    const saved = this.queue
      .then(() => this.take())
      .catch(() => this.take())
      .then(then)
      .then(
        () => undefined,
        (error) => this.warn(`The folder could not be saved for undo, so it may not be changed: ${messageOf(error)}`),
      );
    this.queue = saved;
    return saved;
  }

  private async take(): Promise<void> {
    const label = this.hasSaved ? 'changed by others' : 'at the start';
    // A teammate's checkpoint has used up the note, and the rest of this change would pass for somebody else's.
    if (this.noted && !hasCause(this.folder, this.jobId)) noteCause(this.folder, this.jobId, this.noted);
    const { added, last, tooLarge } = await takeFolderCheckpoint(this.folder, this.jobId, label, this.hasSaved);
    const isTeammates = this.by && last && added.length === 0 && last.number !== this.reported;
    for (const { number } of isTeammates ? [last] : added)
      this.record({ type: 'checkpoint', number, isOwn: this.noted !== undefined });
    this.reported = last?.number;
    this.noted = undefined;
    if (!this.hasSaved && tooLarge.length > 0)
      this.warn(`Undo cannot bring back files over ${megabytes(LARGEST_SAVED_BYTES)}: ${tooLarge.join(', ')}`);
    this.hasSaved = true;
  }

  private warn(text: string): string {
    this.record({ type: 'notice', level: 'warning', text });
    return text;
  }
}
