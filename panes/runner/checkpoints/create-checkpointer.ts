import type { CheckpointTarget } from '../../../src/system/git/checkpoints/checkpoints.ts';
import type { StepContext } from '../step.ts';
import { Checkpointer } from './checkpointer.ts';
import { FolderCheckpointer } from './folder-checkpointer.ts';

export type AnyCheckpointer = Checkpointer | FolderCheckpointer;

export function createCheckpointer(trail: CheckpointTarget | undefined, context: StepContext) {
  return trail && new (trail.isInPlace ? FolderCheckpointer : Checkpointer)(trail, context);
}
