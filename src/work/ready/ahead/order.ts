import type { SetupUse } from '../../../core/projects/ready.ts';
import type { Environment } from '../../../system/process/environment.ts';
import type { Isolation } from '../../../system/process/worktree-environment.ts';
import type { SandboxSpec } from '../../../system/sandbox/spec.ts';

/** A command to run in a ready worktree. It holds no secret, so it may be written down. */
export interface Order {
  command: string;
  timeoutMs: number;
  variables: Environment;
  isolation: Isolation;
  sandbox?: SandboxSpec;
  /** Set for a set-up, whose doings are recorded. `twin` is another worktree that has had it. */
  setup?: { twin?: string };
}

export interface Outcome {
  fault?: string;
  /** The fault is one that any commit would have. */
  needsItsJob?: boolean;
  paths?: SetupUse['paths'];
  bytes?: number;
}
