import type { AgentEvent, ToolCall } from '../../src/engines/contract.ts';
import {
  type Checkpoint,
  listCheckpoints,
  refreshIndexCopy,
  type Trail,
  takeCheckpoint,
} from '../../src/git/checkpoints.ts';
import { learnSecretsOfCopies } from '../../src/git/copied-secrets.ts';
import {
  asFolderHistory,
  LARGEST_SAVED_BYTES,
  noteCause,
  takeFolderCheckpoint,
} from '../../src/git/folder-checkpoints.ts';
import { copiesIn, type Worktree } from '../../src/git/own-changes.ts';
import { messageOf } from '../../src/refusal.ts';
import { shorten } from '../../src/text/clip.ts';
import { learnSecrets, secretsOfEnvironment } from '../../src/text/known-secrets.ts';
import { megabytes } from '../../src/text/quantities.ts';
import { maskPlainSecrets } from '../../src/text/secrets.ts';
import { oneLine } from '../../src/text/visible.ts';
import { gitIn } from './git.ts';
import type { Stage } from './step.ts';

const NEXT_SECOND_MS = 1100;
/** The first checkpoint of a folder reads all of it, and is the only copy of what the agent then overwrites. */
const IN_PLACE_TIMEOUT_MS = 30 * 60_000;

/** Saves the worktree before each change. One that cannot be saved is said so once, and holds no agent up. */
export class Checkpointer {
  private readonly trail: Trail;
  private readonly record: Stage['record'];
  private readonly worktree: Worktree;
  private queue = Promise.resolve();
  private last: Checkpoint | undefined;
  /** What was last allowed, until its result is saved. */
  private cause: string | undefined;
  private readonly underWay = new Set<string>();
  private readonly warnings = new Set<string>();

  constructor(trail: Trail, { spec, env, record }: Pick<Stage, 'env' | 'record'> & { spec: { cwd: string } }) {
    this.trail = trail;
    this.record = record;
    // A label is the message of a commit.
    learnSecrets(secretsOfEnvironment(env));
    if (trail.isInPlace) {
      this.worktree = asFolderHistory(gitIn(spec.cwd, env, IN_PLACE_TIMEOUT_MS), spec.cwd, trail.gitFolder);
      return;
    }
    this.worktree = { git: gitIn(spec.cwd, env), path: spec.cwd, gitFolder: trail.gitFolder };
    learnSecretsOfCopies(spec.cwd, copiesIn(this.worktree));
    // Done while the agent still thinks. If it fails, checkpoints are only slower.
    setTimeout(() => refreshIndexCopy(this.worktree.git, trail.gitFolder).catch(() => {}), NEXT_SECOND_MS).unref();
  }

  async before({ name, summary, action }: ToolCall): Promise<void> {
    if (action.kind === 'read' || action.kind === 'internal') return;
    const saved = this.take();
    const cause = `after ${oneLine(shorten(maskPlainSecrets(`${name} ${summary.slice(0, 2000)}`), 100))}`;
    this.cause = cause;
    await saved;
    if (this.trail.isInPlace) noteCause(this.worktree, this.trail.jobId, cause);
  }

  follow(event: AgentEvent): void {
    if (event.type === 'tool.called') this.underWay.add(event.id);
    if (event.type === 'tool.finished') this.underWay.delete(event.id);
    if (event.type === 'turn.ended') this.underWay.clear();
    // In a folder that others edit too, a change is saved at once, so that theirs does not pass for the agent's.
    const isDone = event.type === 'tool.finished' && this.underWay.size === 0 && this.cause !== undefined;
    if (event.type === 'turn.ended' || (isDone && this.trail.isInPlace)) void this.take();
  }

  private take(): Promise<void> {
    const { cause } = this;
    this.cause = undefined;
    this.queue = this.queue
      .then(() => this.save(cause))
      // A teammate in the same worktree may have taken the next number.
      .catch(() => this.save(cause))
      .catch(() => this.save(cause))
      .catch((error) => this.warn('A checkpoint could not be saved, so undo will skip it', messageOf(error)));
    return this.queue;
  }

  /** Resolves once every change that was allowed is saved. */
  finish(): Promise<void> {
    return this.cause ? this.take() : this.queue;
  }

  private async save(cause: string | undefined): Promise<void> {
    const last = this.last ?? (await listCheckpoints(this.worktree.git, this.trail.jobId)).at(-1);
    this.last = undefined;
    const label = cause ?? (last ? 'between turns' : 'at the start');
    this.last = await (this.trail.isInPlace
      ? takeFolderCheckpoint(this.worktree, this.trail.jobId, last, label, (paths) =>
          this.warn(`Undo cannot bring back files over ${megabytes(LARGEST_SAVED_BYTES)}`, paths.join(', ')),
        )
      : takeCheckpoint(this.worktree, this.trail.jobId, last, label));
    if (this.last !== last) this.record({ type: 'checkpoint', number: this.last.number });
  }

  private warn(what: string, detail: string): void {
    if (!this.warnings.has(what)) this.record({ type: 'notice', level: 'warning', text: `${what}: ${detail}` });
    this.warnings.add(what);
  }
}
