import type { Checkpoint, State } from '../../system/git/checkpoints/checkpoints.ts';
import { wholeOf } from '../jobs/parts.ts';
import type { Job } from '../jobs/types.ts';

/** What a checkpoint has of one of the job's repositories. */
export function stateOf(checkpoint: Checkpoint, part: Job): State {
  const state = wholeOf(part) === part ? checkpoint : checkpoint.others?.[part.projectId];
  if (state) return state;
  throw new Error(`Checkpoint ${checkpoint.number} of job ${part.id} lacks one of its repositories.`);
}

export function withState(checkpoint: Checkpoint, part: Job, files: Omit<State, 'commit'>): Checkpoint {
  if (wholeOf(part) === part) return { ...checkpoint, ...files };
  return {
    ...checkpoint,
    others: { ...checkpoint.others, [part.projectId]: { ...stateOf(checkpoint, part), ...files } },
  };
}

export const hasSameFiles = (one: Checkpoint, other: Checkpoint) =>
  one.tree === other.tree &&
  Object.entries(one.others ?? {}).every(([id, { tree }]) => tree === other.others?.[id]?.tree);

export const undoLabel = ({ number }: Checkpoint) => `undo, back to ${number}`;
const UNDO = /^undo, back to (\d+)$/;

/** The checkpoint before the last change. An undo is no change itself, so that the next one goes further back. */
export function stepBack(all: Checkpoint[]): Checkpoint | undefined {
  const present = all.at(-1);
  for (let one = present; one && present; ) {
    if (!hasSameFiles(one, present)) return one;
    const next = Number(UNDO.exec(one.label)?.[1] ?? one.number - 1);
    one = all.find(({ number }) => number === next);
  }
  return undefined;
}

/** Those that an undo, a rewind or a drop went away from. Their work may be nowhere else. */
export function leftBehind(all: Checkpoint[]): Checkpoint[] {
  return all.filter((_, index) => /^(undo,|rewind|after you dropped) /.test(all[index + 1]?.label ?? ''));
}

/** Whether the job made the change that led to a checkpoint. In a folder that is edited in place, others make the rest. */
export const isOwnStep = ({ label }: Checkpoint) => /^(after|undo,|rewind) /.test(label);

/** The checkpoint before the job's own last change. */
export function stepBackInPlace(all: Checkpoint[]): Checkpoint | undefined {
  const numbered = (wanted: number) => all.find(({ number }) => number === wanted);
  for (let one = all.at(-1); one; ) {
    const undoneTo = UNDO.exec(one.label)?.[1];
    if (isOwnStep(one) && !undoneTo) return numbered(one.number - 1);
    one = numbered(Number(undoneTo ?? one.number - 1));
  }
  return undefined;
}

/** How the label of a member's checkpoint ends. */
export const labelOfMember = ({ stepId, seat }: { stepId: string | null; seat: string | null }) =>
  stepId ? `, in step ${stepId}` : `, by ${seat}`;

/** The step or the teammate whose change led to a checkpoint of a crew's job. */
export function makerOf({ label }: Checkpoint): { step: string | null; member: string | null } {
  const [, step = null, member = null] = /, (?:in step (\S+)|by (\S+))$/.exec(label) ?? [];
  return { step, member };
}
